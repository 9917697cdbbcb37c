package outfile

import "os"

// CreateTemp opens a scratch file in the system's temporary folder, with a name that starts with prefix.
// Where an open file can lose its name, it does so at once, and not even a killed process leaves it behind.
// Elsewhere [RemoveTemp] removes it.
func CreateTemp(prefix string) (*os.File, error) {
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return file, nil
}

// RemoveTemp closes a file of [CreateTemp], and removes it if it still has a name.
func RemoveTemp(file *os.File) {
	file.Close()
	_ = os.Remove(file.Name())
}
