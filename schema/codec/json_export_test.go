package codec

// UsePlainPath turns off the scan, which tests compare with it.
func (p *Parser) UsePlainPath() { p.plain = true }

// AppendFloatPlainly prints a float without the quick ways.
var AppendFloatPlainly = appendFloat
