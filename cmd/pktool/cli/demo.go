package cli

// The sample game of --demo.
var (
	demoSchema  string
	demoCapture []byte
)
