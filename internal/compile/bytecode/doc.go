// Package bytecode assembles plans into the programs that the codec runs.
//
// A program reads or writes one struct, union or list, with the types inside it inlined. It words no errors: on
// anything wrong or unusual it gives up, and the codec's interpreter does that value again. It also calls out to the
// interpreter for natives, layers, tables and expressions on text or compound values, so every schema has programs.
//
// An [Assembler] walks the plan of a type in several passes, until one finds nothing more that later statements need of
// earlier ones. It then fuses a reader's code into layouts, and links the instructions. The codec runs the result.
//
// What the codec sees:
//
//   - program.go, op.go: programs, instructions and the operations
//   - lane.go: a [Lane] is one number of a fixed width, and a [Run] is several in a row
//   - layout.go: a [Layout] is a reader's runs and the flags between them, read in one step
//
// How it is made:
//
//   - assembler.go, scope.go: passes, registers, labels, and what is needed of each struct's fields
//   - statement.go, expr*.go: the branches and expressions that reading and writing share
//   - read*.go, write*.go: the code that reads or writes each kind of value
//   - fuse*.go, link.go: the last two steps
package bytecode
