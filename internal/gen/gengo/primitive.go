package gengo

import (
	"go/token"
	"regexp"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// templates says most primitives in Go. In a template,
//
//	#1      is the first argument; #1. and #1[ go into it, &#1 is its address, and #:1 has its type even if it is a constant
//	#T, #E  are the type of the result and that of its items
//	#K      is the type that the second argument gives
//	@       is the reader or the writer
//	$name   is a package or a helper
var templates = map[code.Primitive]string{
	code.Present:     "#1.Present",
	code.Held:        "#1.Value",
	code.Some:        "$replicate.Some[#E](#1)",
	code.Item:        "#1[#2]",
	code.ItemOrZero:  "$itemAt(#:1, #2)",
	code.ByteOrZero:  "$byteAt(#1, #2)",
	code.Length:      "len(#1)",
	code.BitCount:    "#1.Bits",
	code.BitBytes:    "#1.Bytes",
	code.Resized:     "$replicate.Resize(#1, #2)",
	code.Repeated:    "$slices.Repeat(#T{#1}, #2)",
	code.Identity:    "#T{W: 1}",
	code.OrZero:      "$replicate.Deref(#1)",
	code.Known:       "#1.Known()",
	code.Choose:      "$replicate.If[#T](#1, #2, #3)",
	code.ExtentBegin: "#1.Begin",
	code.ExtentStart: "#1.Start",
	code.ExtentEnd:   "#1.End",

	code.SignExtend:     "$bitio.SignExtend(#1, #2)",
	code.SwapBytes:      "$bitio.SwapBytes(#1, #2)",
	code.BitLength:      "$bits.Len64(#1)",
	code.OnesCount:      "$bits.OnesCount64(#1)",
	code.Quotient:       "$quotientOf(#1, #2)",
	code.Modulus:        "$remainderOf(#1, #2)",
	code.WideOverflows:  "#1.$overflows()",
	code.WideOfFloat:    "$wideOfFloat(#1)",
	code.FloatOverflows: "$replicate.Overflows(#1, #2, #3)",
	code.IsNaN:          "$math.IsNaN(#1)",
	code.RoundToEven:    "$math.RoundToEven(#1)",
	code.Floor:          "$math.Floor(#1)",
	code.SquareRoot:     "$math.Sqrt(#1)",
	code.Float32Bits:    "$math.Float32bits(#1)",
	code.Float64Bits:    "$math.Float64bits(#1)",
	code.Float32OfBits:  "$math.Float32frombits(#1)",
	code.Float64OfBits:  "$math.Float64frombits(#1)",
	code.NarrowedBits:   "$narrowedBits(#1)",
	code.HalfOfFloat32:  "$replicate.Half(#1)",
	code.HalfOfFloat64:  "$bitio.FloatToHalf(#1)",
	code.FloatOfHalf:    "$bitio.HalfToFloat(#1)",
	code.QuantizedCode:  "#1.Code(#2)",
	code.QuantizedValue: "#1.Value(#2)",
	code.QuantizedSame:  "$replicate.SameCode(#1, #2, #3)",
	code.ScaledRaw:      "#1.Raw(w, #2)",
	code.ScaledValue:    "#1.Value(#2)",
	code.ScaledRound:    "#1.Round(#2)",
	code.ScaledSame:     "#1.Same(#2, #3)",

	code.Contains:      "$strings.Contains(#1, #2)",
	code.IndexOf:       "$strings.Index(#1, #2)",
	code.LastIndexOf:   "$strings.LastIndex(#1, #2)",
	code.Occurrences:   "$strings.Count(#1, #2)",
	code.Slice:         "$partOf(#1, #2, #3)",
	code.IntegerText:   "#1.$inDecimal()",
	code.FloatText:     "$strconv.FormatFloat(#1, 'f', -1, 64)",
	code.ParseInteger:  "$wideOfText(#1)",
	code.ParseFloat:    "$floatOfText(#1)",
	code.IsFloat:       "$spellsFloat(#1)",
	code.HasZero:       `$strings.Contains(#1, "\x00")`,
	code.HasZeroUnit:   "$hasZeroUnit(#1, #2)",
	code.FindItem:      "$findItem(#:1, #2)",
	code.SumItems:      "$sumOf(#:1, #2)",
	code.SumWide:       "$wideSumOf(#:1, #2)",
	code.SumOverflows:  "$sumOverflows(#:1, #2)",
	code.SameItems:     "$slices.Equal(#1, #2)",
	code.SameItemsBy:   "$slices.EqualFunc(#1, #2, #3)",
	code.SameBits:      "$sameBitstring(#1, #2)",
	code.SameRotation:  "#1.Same(&#2, #3)",
	code.SameEntity:    "$components.SamePacket(&#1, &#2)",
	code.SameVariant:   "$reflect.DeepEqual(#1, #2)",
	code.SameOnTheWire: "$sameOnTheWire(func(w *$replicate.Writer) {\n#1}, func(w *replicate.Writer) {\n#2})",

	code.Descend:     "if !@.Descend() {\nreturn\n}\ndefer @.Ascend()",
	code.Position:    "@.Pos()",
	code.RegionStart: "@.RegionStart()",
	code.PaddingBits: "@.Padding(#1, #2)",
	code.Align:       "@.Align()",
	code.Appended:    "append(#1, #2)",

	code.ReadBool:       "r.Bool()",
	code.ReadBits:       "r.Bits(#1)",
	code.ReadSigned:     "r.Signed(#1)",
	code.ReadRanged:     "r.Ranged(#1, #2)",
	code.ReadVarint:     "r.Varint()",
	code.ReadSvarint:    "r.Svarint()",
	code.ReadSymbol:     "#1.$readSymbol(r)",
	code.ReadQuaternion: "#1.Read(r, #2)",
	code.ReadString:     "r.Text(&#1, #2)",
	code.ReadBytes:      "#1 = r.AppendBytes(#1[:0], #2)",
	code.ReadBitBytes:   "#1 = r.AppendBits(#1[:0], #2)",
	code.ReadCString:    "r.CString(&#1)",
	code.ReadVariant:    "r.Variant()",
	code.ReadVariants:   "$slices.Clone(r.Variants())",
	code.ReadEdits:      "#1.ReadChange(&#2, r)",
	code.Skip:           "r.Skip(#1)",
	code.Left:           "r.Left()",
	code.Window:         "r.Window(#1)",
	code.WindowMSB:      "r.WindowMSB(#1)",
	code.Advance:        "r.Advance(#1)",
	code.CutRun:         "r.Cut(&#1)",
	code.SpanBits:       "r.Span(#1, #2)",
	code.RestUnits:      "r.Rest(#1, #2)",
	code.ItemCount:      "r.Count(#1, #2)",
	code.CountItem:      "r.Items(1, 0)",
	code.MoreItems:      "r.More(#1, #2)",
	code.TookBits:       "r.Took(#1, #2)",
	code.UnitsToZero:    "$unitsToZero(r, #1, #2)",
	code.UnitsInBuffer:  "$unitsInBuffer(r, #1, #2, #3)",
	code.TerminatedBits: "$bitsBeforeMarks(r, #1)",
	code.Bookmark:       "r.Reader",
	code.Rewind:         "$rewindTo(r, #1)",
	code.EndsList:       "$endsList(r, #1, #2, #3)",
	code.InRegion:       "r.Within(#1, #2, func() {\n#3})",
	code.InLayer:        "$readLayer(r, #1, #2, func() {\n#3})",
	code.InReverse:      "$readReversed(r, #1, func() {\n#2})",

	code.WriteBool:       "w.Bool(#1)",
	code.WriteFlag:       "w.Flag(#1)",
	code.WriteBits:       "w.Bits(#1, #2)",
	code.WriteSigned:     "w.Signed(#1, #2)",
	code.WriteRanged:     "w.Ranged(#1, #2, #3)",
	code.WriteVarint:     "w.Varint(#1)",
	code.WriteSvarint:    "w.Svarint(#1)",
	code.WriteSymbol:     "#1.$writeSymbol(w, #2)",
	code.WriteQuaternion: "#1.Write(w, #2)",
	code.WriteBytes:      "w.PutBytes(#1)",
	code.WriteBitBytes:   "w.PutBits(#1, #2)",
	code.WriteZeros:      "w.Zeros(#1)",
	code.WriteVariant:    "w.Variant(#1)",
	code.WriteVariants:   "w.Variants(#1)",
	code.WriteEdits:      "#1.WriteChange(&#2, w, &#3)",
	code.CountItems:      "w.Items(#1)",
	code.Aside:           "w.Aside(func(w *$replicate.Writer) {\n#1})",
	code.Patch:           "w.Patch(#1, func(w *$replicate.Writer) {\n#2})",
	code.ShiftExtent:     "$shiftExtent(&#1, #2, #3)",
	code.Reverse:         "$slices.Reverse(#1)",
	code.EndsHere:        "w.EndsHere(#1, #2)",
	code.EndExactRegion:  "w.EndRegion(true)",
	code.FirstMark:       "$firstMark(w, #1, #2)",
	code.ReadNothing:     "$readNothing(w, func(r *$replicate.Reader) {\n#1})",

	code.CRCOfBits:    "@.CRC(#1, #2, #3, #4, #5)",
	code.CRCOfNumber:  "@.CRCNumber(#1, #2, #3, #4)",
	code.CRCOfText:    "@.CRCText(#1, #2, #3)",
	code.NewDigest:    "$newHashInput()",
	code.DigestRead:   "#1.$withBits(r.Reader, #2, #3, #4)",
	code.DigestWrote:  "#1.$withWritten(w, #2, #3, #4)",
	code.DigestNumber: "#1.$withNumber(#2, #3)",
	code.DigestText:   "#1.$withText(#2)",
	code.ByteSum:      "#1.$takeByteSum()",
	code.CRC32:        "#1.$takeCRC32(#2)",
	code.AnyCRC:       "#1.$takeCRC(#2)",
	code.FNV1a32:      "#1.$takeFNV1a32()",
	code.XXH32:        "#1.$takeXXH32()",
	code.XXH64:        "#1.$takeXXH64()",
	code.MD5:          "#1.$takeMD5()",

	code.OnFailure: "defer func() {\nif r.Failure() != nil {\n#1}\n}()",
	code.GetEntry:  "#1.Get(#2)",
	code.EntryLost: "#1.Lost(#2)",
}

// template returns the template of a primitive, which for a few depends on its arguments.
func (b *body) template(t *code.Term) string {
	switch t.Primitive {
	case code.Begin:
		return "@.Begin($bitio." + either(t.Args[0], "MSBFirst", "LSBFirst") + ")"
	case code.SetOrder:
		return "@.SetOrder($bitio." + either(t.Args[0], "MSBFirst", "LSBFirst") + ")"
	case code.ReadEntity:
		return "$components.ReadPacket(r, &#1, $replicate." + either(t.Args[1], "ByName", "ByNumber") + ")"
	case code.WriteEntity:
		return "$components.WritePacket(w, &#1, $replicate." + either(t.Args[1], "ByName", "ByNumber") + ")"
	case code.Borrow:
		return "$borrowEmpty(&" + poolOf(t.Form) + ")"
	case code.GiveBack:
		return poolOf(t.Args[0].Form) + ".$giveBack(#1)"
	case code.ZeroText:
		return zeroTexts[t.Form.Kind]
	case code.BeginMessage:
		return b.beginMessage()
	case code.ClaimEntry, code.PutEntry, code.DeleteEntry:
		return entryTemplate(t.Primitive, t.Args[1])
	case code.Editor:
		holds := "Holds: #3,\n"
		if t.Args[2].Op == code.Literal {
			holds = ""
		}
		return "$replicate.List[#E]{\nItem: #1,\nLeastItemBits: #2,\n" + holds + "}"
	case code.KeyedEditor:
		return "$replicate.KeyedList[#E, #K]{\nList: #1,\nKey: #2,\n}"
	}
	return templates[t.Primitive]
}

func entryTemplate(p code.Primitive, key *code.Term) string {
	methods := map[code.Primitive]string{code.ClaimEntry: "Claim", code.PutEntry: "Put", code.DeleteEntry: "Delete"}
	if key.IsPartialKey() {
		methods[code.ClaimEntry], methods[code.DeleteEntry] = "$claimWhere", "$deleteWhere"
	} else if key.Table.Searched {
		methods[code.ClaimEntry], methods[code.PutEntry] = "$claimKey", "$putKey"
	}
	return "#1." + methods[p] + "(#2)"
}

var zeroTexts = map[code.Kind]string{
	code.String: `$strings.Repeat("\x00", #1)`, code.Bytes: "make(#T, #1)", code.Units: "make(#T, #1)",
	code.Bitstring: "#T{Bits: #1, Bytes: make([]byte, (#1+7)/8)}",
}

func either(condition *code.Term, then, otherwise string) string {
	if condition.Min.Uint64() != 0 {
		return then
	}
	return otherwise
}

func poolOf(pointer *code.Form) string {
	if pointer.Elem.Kind == code.Bytes {
		return "$spareBytes"
	}
	return "$sparePositions"
}

var hole = regexp.MustCompile(`(&?)#(:?)([1-9])([.\[]?)|#[A-Z]|@|\$\w+`)

func (b *body) primitive(t *code.Term) expr {
	if t.Primitive == code.IsNull {
		return binary(b.typed(t.Args[0]), token.EQL, primary("nil"))
	}
	return primary(hole.ReplaceAllStringFunc(b.template(t), func(found string) string {
		parts := hole.FindStringSubmatch(found)
		if parts[3] != "" {
			return b.argument(t.Args[parts[3][0]-'1'], parts[1] != "", parts[2] != "", parts[4])
		}
		switch found {
		case "@":
			return stream(b.job)
		case "#T":
			return b.goType(t.Form)
		case "#E":
			return b.goType(t.Form.Elem)
		case "#K":
			return b.goType(t.Args[1].Function.Result.Form)
		}
		return b.need(found[1:])
	}))
}

func (b *body) argument(t *code.Term, addressed, typed bool, next string) string {
	switch {
	case addressed:
		return b.term(t).address().code + next
	case next == ".":
		return b.typed(t).receiver() + next
	case next == "[":
		return b.typed(t).above(token.UnaryPrec) + next
	case typed:
		return b.typed(t).code
	}
	return b.term(t).code
}
