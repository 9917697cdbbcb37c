// Package check turns parsed schema files into checked types. It resolves names,
// folds constants, instantiates generics, and orders each struct's derived fields.
//
// [Schema] works in three passes:
//
//  1. It parses the main file and its imports.
//  2. It checks the protocol block, and every declaration that takes no parameters. A generic is checked once for each
//     set of arguments that it is used with. Naming a type only registers it; its body is postponed until something
//     looks inside, so that types may mention each other.
//  3. Once every type exists, it works out their shapes, traits and sizes, and runs the checks that waited for those.
//
// [Checker.Query] then checks a query against the finished schema, with the same code for expressions.
//
// The files:
//
//	check.go, errors.go  the Checker, its limits, and how it reports
//	load.go, scope.go    files and imports, and what a name means in one
//	protocol*.go         the protocol block and its transport
//	decl*.go             declarations: constants, enums and unions, components, funcs, tables, natives
//	type*.go             types as written: instances of generics, the built-in types, and shapes
//	struct*.go           the statements of a struct, and the attributes of its fields
//	expr*.go             expressions
//	finish*.go           the third pass
//	query*.go            what an expression means only in a query
//	inspect.go           what an editor or a generator asks afterwards
//
// Throughout, s is the scope, w or written is syntax as the parser gave it, and at is the place for an error.
// Most methods are named after the construct that they check, and return its checked form. An error does not stop
// the checker: the method returns invalid or [types.InvalidType], which its callers pass on without a second error.
//
// A type's shape is what is left once wrappers such as optional and sized are taken off. An expression's class is
// bool, integer, float, text or compound. A hint is the enum or union whose members an expression may name bare.
package check
