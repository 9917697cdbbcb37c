package codec

// UsePlainPath turns off the flat programs, which tests compare with it.
func (m *machine) UsePlainPath() { m.plain = true }
