// Package syntax parses the schema language into a tree, and formats its text. It resolves no names.
//
// [ParseFile] pulls tokens from the scanner one at a time and builds a [File]. An error goes to [Errors] and
// parsing goes on at the next line. Keywords are contextual, so some lines are parsed both ways; see [Stmt.AsField].
//
// The files:
//
//	source.go, errors.go  texts, spans in them, and errors with a caret
//	scanner.go            tokens
//	parser.go             the entry points, lookahead, backtracking and error recovery
//	parse_*.go            the grammar of declarations, statements, expressions and types
//	tree.go               the nodes
//	comment.go            the comment that belongs to a name
//	roles.go              what the parser took each token for, which the next two need
//	format*.go            pktool fmt: line breaks, indentation, spaces and columns
//	cursor.go             for editors: unfinished files, and the name at a cursor
package syntax
