// Package tableindex finds the entries of a schema's tables by key and by age. It knows nothing of their values.
//
// A [Key] (key.go) is a path of numbers and texts. An [Index] (index.go) leads from one to its entry, and keeps the
// entries in the order in which they were filled, so that full tables can drop the oldest. [Evictions] (evictions.go)
// remembers the keys that were dropped, so that a later lookup can tell them from those that were never stored.
package tableindex
