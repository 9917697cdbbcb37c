package check

import "github.com/pktool/pktool/internal/spelling"

// foreignTypes maps the names that other languages use to the schema's.
var foreignTypes = map[string]string{
	"byte": "u8", "char": "u8", "short": "i16", "ushort": "u16", "long": "i64", "ulong": "u64", "boolean": "bool", "bit": "bool",
	"uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
	"half": "f16", "float32": "f32", "float64": "f64", "double": "f64", "str": "string",
}

func suggest(name string, known []string) string { return spelling.Suggest(name, known) }
