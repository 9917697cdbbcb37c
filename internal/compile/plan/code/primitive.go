package code

// Primitive is an operation that each language has its own way to say. The comments give the arguments.
//
// Those that read or write use the function's reader or writer. Its first failure sticks: after that they do nothing
// and give zero. Positions and widths are in bits. Packages bitio and replicate are the reference for their errors.
type Primitive uint8

// Parts of values.
const (
	Present     Primitive = iota // optional
	Held                         // optional: its value
	Some                         // value: an optional that holds it
	Item                         // list, index inside it
	ItemOrZero                   // list, any index
	ByteOrZero                   // text, any index
	Length                       // list or text
	BitCount                     // bitstring
	BitBytes                     // bitstring
	Resized                      // list, count: the list with that many items, which may hold anything
	Repeated                     // item, count: a list
	ZeroText                     // count: text or a bitstring of that many zeros
	Identity                     // the quaternion
	IsNull                       // pointer, variant or variants
	OrZero                       // pointer: it, or one to a zero value
	Known                        // enum: whether it is a member
	Choose                       // condition, a, b
	ExtentBegin                  // extent
	ExtentStart                  // extent
	ExtentEnd                    // extent

	// Numbers.

	SignExtend     // bits, width
	SwapBytes      // bits, width
	BitLength      // number
	OnesCount      // number
	Quotient       // a, b: a / b, or anything if b is zero
	Modulus        // a, b: a % b, or anything if b is zero
	WideOverflows  // wide: whether it is outside -2^63 to 2^64-1
	WideOfFloat    // float: its whole part, or a wide that overflows
	FloatOverflows // result, a, b: whether only the result is infinite
	IsNaN          // float
	RoundToEven    // float
	Floor          // float
	SquareRoot     // float
	Float32Bits    // float32
	Float64Bits    // float64
	Float32OfBits  // bits
	Float64OfBits  // bits
	NarrowedBits   // float64: the bits of the nearest float32, with the payload of a NaN as it is
	HalfOfFloat32  // float32: the bits of the nearest half
	HalfOfFloat64  // float64: the same
	FloatOfHalf    // bits
	QuantizedCode  // quantizer, float
	QuantizedValue // quantizer, code
	QuantizedSame  // quantizer, a, b
	ScaledRaw      // scale, float: the integer to write; fails if there is none
	ScaledValue    // scale, integer
	ScaledRound    // scale, float
	ScaledSame     // scale, a, b

	// Text and lists.

	Contains      // text, part
	IndexOf       // text, part
	LastIndexOf   // text, part
	Occurrences   // text, part
	Slice         // text, from, to: empty if they are not inside it
	IntegerText   // wide
	FloatText     // float
	ParseInteger  // text: a wide, which overflows if the text is no integer
	ParseFloat    // text
	IsFloat       // text
	HasZero       // string
	HasZeroUnit   // bytes or units, how many of them make a zero that ends text
	FindItem      // list, lambda of a pointer to an item: the first index at which it holds, or -1
	SumItems      // list, lambda of a pointer to an item
	SumWide       // the same for wides
	SumOverflows  // the same for floats: whether a step overflows
	SameItems     // list, list: by the language's own equality
	SameItemsBy   // list, list, lambda of two items
	SameBits      // bitstring, bitstring
	SameRotation  // quaternion, quaternion, width
	SameEntity    // entity, entity
	SameVariant   // variant, variant; or two runs of them
	SameOnTheWire // two blocks that write: whether both succeed, with the same bits

	// Reading and writing alike.

	Begin    // whether the order is MSB first: sets it, and gives whether nothing has failed
	SetOrder // the same order
	Descend  // enters a recursive type until the function returns, and returns if that is too deep
	Position
	RegionStart
	PaddingBits // bytes, position: the bits up to the next multiple, counted from there
	Align
	Borrow   // a pointer to an empty list of counts, or to empty bytes
	GiveBack // that pointer; code that has failed may leave it to the garbage collector, or to its own scope
	Appended // list or bytes, item

	// Reading.

	ReadBool
	ReadBits   // width
	ReadSigned // width
	ReadRanged // least, most
	ReadVarint
	ReadSvarint
	ReadSymbol     // code
	ReadQuaternion // place, width
	ReadString     // place, bytes
	ReadBytes      // place, bytes
	ReadBitBytes   // place, bits
	ReadCString    // place
	ReadEntity     // place, whether by name
	ReadVariant
	ReadVariants
	ReadEdits      // editor, place
	Skip           // bits
	Left           // gives the bits that remain in the region
	Window         // offset: 57 bits from there in the low bits, unchecked
	WindowMSB      // offset: the same in the high bits
	Advance        // bits: passes over them, or gives false
	CutRun         // run: fails at its first field that is not there
	SpanBits       // count, the bits of each: their product, if they are there
	RestUnits      // bytes, the bits of a unit: how many units lie before those last bytes
	ItemCount      // claimed count, the least bits of an item: how many to read
	CountItem      // counts one item, and gives whether nothing has failed
	MoreItems      // end, the least bits of an item
	TookBits       // begin, end: fails unless the item took some bits, and none past the end
	UnitsToZero    // the bits of a zero, those of a unit: how many units come before a zero; fails if none comes
	UnitsInBuffer  // the same two, bits: how many units in those come before a zero
	TerminatedBits // count: the bits before the region's last so many set ones
	Bookmark       // the reader's place
	Rewind         // bookmark: goes back to it, unless something has failed
	EndsList       // bookmark, whether the mark was read, its least bits: goes back unless it was, or the input is cut
	InRegion       // bits, whether they are exact, block
	InLayer        // bytes, position of the layer, block
	InReverse      // bits, block

	// Writing.

	WriteBool       // bool
	WriteFlag       // bool: gives it back, unless something has failed
	WriteBits       // number, width
	WriteSigned     // number, width
	WriteRanged     // number, least, most
	WriteVarint     // number
	WriteSvarint    // number
	WriteSymbol     // code, symbol
	WriteQuaternion // value, width
	WriteBytes      // bytes
	WriteBitBytes   // bytes, bits
	WriteZeros      // bits
	WriteEntity     // value, whether by name
	WriteVariant    // value
	WriteVariants   // value
	WriteEdits      // editor, value, baseline
	CountItems      // count: gives whether nothing has failed
	Aside           // block: gives the bytes and the bits that it writes, which are valid until the next Aside
	Patch           // extent, block: what it writes replaces the extent
	ShiftExtent     // extent, position, bits: moves it by those if it begins at the position or later
	Reverse         // bytes: turns them round
	EndsHere        // bytes that a reader leaves after this, the least bits that it would take for more
	EndExactRegion  // fails on a region of bits that a reader would divide elsewhere
	FirstMark       // positions, lambda that reads: the first index from whose position it gives true, or -1
	ReadNothing     // block that reads: runs it on no bits, and fails if it does

	// Hashes.

	CRCOfBits    // sum, hash, start, end, the extent that is read as zeros
	CRCOfNumber  // sum, hash, number, bytes
	CRCOfText    // sum, hash, text
	NewDigest    // no bytes yet
	DigestRead   // digest, start, end, the extent that is read as zeros
	DigestWrote  // the same for a writer
	DigestNumber // digest, number, bytes
	DigestText   // digest, text
	ByteSum      // digest
	CRC32        // digest, hash
	AnyCRC       // digest, hash
	FNV1a32      // digest
	XXH32        // digest
	XXH64        // digest
	MD5          // digest

	// Tables and deltas.

	BeginMessage // tables: when the function returns, what a failed message claimed in them is lost
	OnFailure    // block: runs it when the function returns, if something has failed
	GetEntry     // table, key: a pointer, which may be null
	EntryLost    // table, key
	ClaimEntry   // table, key: it is lost if the message fails
	PutEntry     // table, key: a pointer to overwrite
	DeleteEntry  // table, key
	Editor       // codec of an item, its least bits, lambda of a length that says if it is allowed or else null
	KeyedEditor  // editor, lambda of a pointer to an item that gives its key

	// Primitives is how many there are.
	Primitives
)
