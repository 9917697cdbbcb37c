// Package support holds what generated code needs beyond bitio and replicate. Nothing imports it: the generator copies a
// declaration into a file, with those that it names, if the file uses it. So every name here, a method's too, is its own,
// and differs from every variable and field.
package support
