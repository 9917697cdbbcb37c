package types

// Edit says what a hidden let of an edit statement tells a world. The last let of a statement has the operation.
type Edit uint8

// The parts of an edit statement.
const (
	NoEdit      Edit = iota
	EditOperand      // the index or the key of the operation that follows
	EditUnknown
	EditClear
	EditAppend
	EditInsert
	EditSet
	EditRemove
	EditPut
	EditDrop
)
