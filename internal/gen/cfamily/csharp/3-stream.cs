public enum ErrorKind
{
    /// <summary>The input ends inside a value.</summary>
    Truncated,
    /// <summary>The bits hold a value that the type forbids.</summary>
    Range,
    /// <summary>A constant field or padding has another value.</summary>
    Constant,
    /// <summary>A hash does not match.</summary>
    Checksum,
    /// <summary>A check, a derived field or an expression fails.</summary>
    Check,
    /// <summary>Input is left over.</summary>
    Trailing,
    /// <summary>A limit on size, nesting or work is exceeded.</summary>
    Limit,
    /// <summary>A baseline or table entry was never seen.</summary>
    State,
    /// <summary>A value cannot be written.</summary>
    Value,
}

/// <summary>Where and why a message could not be read or written.</summary>
public sealed class Error
{
    public ErrorKind Kind;

    /// <summary>Such as entities[3].health; empty for the whole message.</summary>
    public string Path = "";

    /// <summary>From the start of the message.</summary>
    public int Bit;

    public string Message;

    public override string ToString() => (Path == "" ? "" : Path + ": ") + "bit " + Bit + ": " + Message;
}

internal enum BitOrder { LsbFirst, MsbFirst }

/// <summary>Where a field lies, in bits. Its length prefix, if it has one, lies from Begin to Start.</summary>
internal struct Extent
{
    public int Begin, Start, End;

    /// <summary>Moves it if it lies after the end of a field that has grown.</summary>
    public void Shift(int from, int by)
    {
        if (Begin >= from) this = new Extent { Begin = Begin + by, Start = Start + by, End = End + by };
    }
}

/// <summary>What a reader and a writer share. The first failure sticks: later calls do nothing and give zero.</summary>
public abstract class BitStream
{
    /// <summary>The limits on a message's size, and on the levels of a recursive type.</summary>
    public const int MaxBytes = 32 << 20, MaxDepth = 128;

    /// <summary>
    /// The most items in all of a message's lists. An item may take a bit on the wire and far more in memory, so a server
    /// should lower it to what its messages need.
    /// </summary>
    public int MaxItems = 1 << 20;

    /// <summary>The message's side table, if it has variants.</summary>
    public readonly List<object> Variants = new List<object>();

    // Eight bytes can be loaded from any position, so the buffer is that much longer than the message.
    internal byte[] Buffer = new byte[256];
    internal int Origin; // the byte at which positions begin
    internal BitOrder Order;
    internal int RegionStart;
    private int items, depth;

    /// <summary>The first failure, or null.</summary>
    public Error Error { get; internal set; }

    public bool Ok => Error == null;

    /// <summary>In bits.</summary>
    public int Position { get; internal set; }

    internal void Fail(ErrorKind kind, int bit, params object[] message)
    {
        if (Ok) Error = new Error { Kind = kind, Bit = bit, Message = string.Concat(Array.ConvertAll(message, Shown)) };
    }

    // These report whether anything has failed, and if so put a step before the error's path, with indexes in its brackets.
    internal bool Failed(string step) => !Ok && Prepend(step);
    internal bool Failed(string step, int index) => !Ok && Prepend(step, index);

    internal bool Prepend(string step, params int[] indexes)
    {
        foreach (int index in indexes) step = step.Insert(step.IndexOf("[]", StringComparison.Ordinal) + 1, Shown(index));
        Error.Path = step + (step == "" || Error.Path == "" || Error.Path[0] == '[' ? "" : ".") + Error.Path;
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal bool Begin(BitOrder order)
    {
        if (order != Order) ChangeOrder(order);
        return Ok;
    }

    internal int Padding(int bytes, int from)
    {
        int unit = 8 * Math.Min(Math.Max(bytes, 1), MaxBytes);
        return (unit - (Position - from) % unit) % unit;
    }

    internal bool CountItems(long count)
    {
        if ((ulong)count > (ulong)Math.Max(MaxItems - items, 0))
        {
            Fail(ErrorKind.Limit, Position, "the message has more than the limit of ", MaxItems, " items");
        }
        if (Ok) items += (int)count;
        return Ok;
    }

    /// <summary>Enters a recursive type until the result is disposed.</summary>
    internal Level Descend()
    {
        if (++depth > MaxDepth) Fail(ErrorKind.Limit, Position, "the value is nested deeper than the limit of ", MaxDepth);
        return new Level { Stream = this };
    }

    internal struct Level : IDisposable
    {
        public BitStream Stream;

        public void Dispose() => Stream.depth--;
    }

    /// <summary>Returns eight bytes of the message, the first in the low bits.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal ulong Word(int at) => BinaryPrimitives.ReadUInt64LittleEndian(new ReadOnlySpan<byte>(Buffer, Origin + at, 8));

    /// <summary>Returns bits that lie inside the message.</summary>
    internal ulong Peek(int at, int width)
    {
        bool msb = Order == BitOrder.MsbFirst;
        if (width > 57 && msb) return (Peek(at, 32) << (width - 32)) | Peek(at + 32, width - 32);
        if (width > 57) return Peek(at, 32) | (Peek(at + 32, width - 32) << 32);
        if (msb) return BinaryPrimitives.ReverseEndianness(Word(at >> 3)) << (at & 7) >> 1 >> (63 - width);
        return (Word(at >> 3) >> (at & 7)) & ((1UL << width) - 1);
    }

    /// <summary>Replaces some bytes by bits of the message. Zeros fill the last byte.</summary>
    internal void CopyBits(int at, int bits, ref ValueList<byte> to)
    {
        to.Resize((bits + 7) / 8);
        int whole = at % 8 == 0 ? bits / 8 : 0;
        if (whole > 0) Array.Copy(Buffer, Origin + at / 8, to.Items, 0, whole);
        for (int i = whole; i < to.Count; i++)
        {
            int width = Math.Min(bits - 8 * i, 8);
            to[i] = (byte)(Peek(at + 8 * i, width) << (Order == BitOrder.MsbFirst ? 8 - width : 0));
        }
    }

    internal void Restart()
    {
        Error = null;
        Order = BitOrder.LsbFirst;
        Position = RegionStart = Origin = items = depth = 0;
    }

    private void ChangeOrder(BitOrder order)
    {
        if (Position % 8 != 0) Fail(ErrorKind.Check, Position, "the bit order changes in the middle of a byte");
        if (Ok) Order = order;
    }

    private static string Shown(object part)
    {
        if (part is bool) return (bool)part ? "true" : "false";
        return (part as IFormattable)?.ToString(part is Enum ? "D" : null, CultureInfo.InvariantCulture) ?? part.ToString();
    }
}

/// <summary>Fields that are read under one check of the bounds, so that a failure can still name its field.</summary>
internal sealed class Run
{
    public string[] Names;
    public int[] Widths;
}

/// <summary>Reads one message at a time. Reuse one, and it allocates nothing.</summary>
public sealed class Reader : BitStream
{
    private struct Region
    {
        public byte[] Buffer;
        public int Origin, Position, Start, End;
        public BitOrder Order;
        public bool Exact;
    }

    private int end; // of the region
    private bool exact; // the region is measured in bits, so it has no spare ones
    private ValueList<Region> outer;

    public Reader() { }

    public Reader(ReadOnlySpan<byte> message) => Reset(message);

    /// <summary>Starts on a message, of which it takes a copy.</summary>
    public void Reset(ReadOnlySpan<byte> message)
    {
        Restart();
        outer.Clear();
        exact = false;
        end = 0;
        if (message.Length > MaxBytes) Fail(ErrorKind.Limit, 0, "the message is larger than the limit of ", MaxBytes, " bytes");
        if (!Ok) return;
        if (Buffer.Length < message.Length + 8) Buffer = new byte[Math.Max(message.Length + 8, 2 * Buffer.Length)];
        message.CopyTo(Buffer);
        end = 8 * message.Length;
    }

    /// <summary>Ends the message, and reports whether it was good. A whole byte that is left over is a failure.</summary>
    public bool Finish()
    {
        if (Left >= 8 && Ok) Fail(ErrorKind.Trailing, Position, Left / 8, Left < 16 ? " byte is" : " bytes are", " left over");
        return Ok;
    }

    internal int Left => end - Position;

    /// <summary>The check of the bounds that every read goes through.</summary>
    internal bool Need(ulong count, int unitBits = 1)
    {
        if (unitBits != 0 && (count >> 32 != 0 || (long)count * unitBits > Left) && Ok) FailShort(count, unitBits);
        return Ok;
    }

    internal int Span(ulong count, int unitBits) => Need(count, unitBits) ? (int)count * unitBits : 0;

    internal void Skip(int bits) => Position += Span((ulong)bits, 1);

    internal ulong Bits(int width)
    {
        if (!Need((ulong)width)) return 0;
        Position += width;
        return Peek(Position - width, width);
    }

    internal bool Flag() => Bits(1) != 0;

    internal long SignedBits(int width) => Numbers.SignExtend(Bits(width), width);

    internal long Ranged(long least, long most)
    {
        int at = Position;
        ulong steps = (ulong)(most - least), raw = Bits(Numbers.BitLength(steps));
        if (raw > steps) Fail(ErrorKind.Range, at, (decimal)least + raw, " is outside int(", least, ", ", most, ")");
        return Ok ? least + (long)raw : 0;
    }

    internal ulong Varint()
    {
        int at = Position;
        ulong n = 0;
        for (int shift = 0; ; shift += 7)
        {
            ulong group = Bits(8);
            if (shift == 63 && group > 1) Fail(ErrorKind.Range, at, "the varint does not fit in 64 bits");
            n |= (group & 0x7f) << shift;
            if (group < 0x80 || !Ok) return Ok ? n : 0;
        }
    }

    internal long Svarint()
    {
        ulong raw = Varint();
        return (long)(raw >> 1) ^ -(long)(raw & 1);
    }

    /// <summary>Replaces some bytes by the next units.</summary>
    internal void Read(ref ValueList<byte> bytes, ulong count, int unitBits = 8)
    {
        int size = Span(count, unitBits);
        CopyBits(Position, size, ref bytes);
        Position += size;
    }

    internal void Align()
    {
        int at = Position;
        if (Bits(Padding(1, RegionStart)) != 0) Fail(ErrorKind.Constant, at, "the alignment bits are not zero");
    }

    // A run is cut out of windows of 57 bits, which may reach past the region. Then Advance checks that it was all there.

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal ulong Window(int offset)
    {
        int at = Math.Min(Position + offset, end);
        return Word(at >> 3) >> (at & 7);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal ulong WindowMsb(int offset)
    {
        int at = Math.Min(Position + offset, end);
        return BinaryPrimitives.ReverseEndianness(Word(at >> 3)) << (at & 7);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal bool Advance(int bits)
    {
        if (bits > Left) return false;
        Position += bits;
        return true;
    }

    /// <summary>Fails at the first field of a run that is not there.</summary>
    internal void Cut(Run run) => Reach(run, run.Names.Length);

    /// <summary>Fails at a field of a run that has a bad value, or before it if the region ends first.</summary>
    internal void Refuse(Run run, int field, ErrorKind kind, params object[] message)
    {
        if (!Reach(run, field + 1)) return;
        Fail(kind, Position - run.Widths[field], message);
        Failed(run.Names[field]);
    }

    /// <summary>
    /// Returns how many items to make room for. If the bits cannot hold the claimed count, that is one more than they can,
    /// so that the failure names an item.
    /// </summary>
    internal int ItemCount(ulong claimed, int leastItemBits)
    {
        if (claimed > 1 << 16) Need(claimed, leastItemBits);
        else if ((int)claimed * leastItemBits > Left) claimed = (ulong)(Left / leastItemBits + 1);
        return CountItems((long)claimed) ? (int)claimed : 0;
    }

    /// <summary>Returns how many whole units lie before the region's last bytes.</summary>
    internal ulong Rest(ulong lastBytes, int unitBits) => (ulong)((Left - Span(lastBytes, 8)) / unitBits);

    /// <summary>Reports whether another item of a list that runs to a bit follows, and counts it.</summary>
    internal bool More(int listEnd, int leastItemBits)
    {
        int bits = listEnd - Position;
        return bits > 0 && (bits >= 8 || exact || bits >= leastItemBits) && CountItems(1);
    }

    /// <summary>Fails unless an item has taken some bits, and none past the end of its list.</summary>
    internal void Took(int begin, int listEnd)
    {
        if (Position == begin) Fail(ErrorKind.Limit, begin, "the item takes no bits, so the list would never end");
        if (Position > listEnd) Fail(ErrorKind.Truncated, begin, "need ", Position - begin, " bits, have ", listEnd - begin);
    }

    /// <summary>Returns how many bits lie before the region's last so many set ones.</summary>
    internal int BitsBeforeMarks(int marks)
    {
        int size = Left, found = 0;
        while (found < marks && size > 0) found += (int)Peek(Position + --size, 1);
        if (found < marks) Fail(ErrorKind.Truncated, Position, "need ", marks, " terminating bits, have ", found);
        return size;
    }

    internal struct Bookmark
    {
        public int Position;
        public BitOrder Order;
    }

    internal Bookmark Here => new Bookmark { Position = Position, Order = Order };

    internal void Rewind(Bookmark to)
    {
        if (!Ok) return;
        Position = to.Position;
        Order = to.Order;
    }

    /// <summary>
    /// Reports whether an until list ends with what was read as its mark, and takes that back if not.
    /// A long form that is cut short is no mark, as long as a short one would fit.
    /// </summary>
    internal bool EndsList(Bookmark before, bool isMark, int leastBits)
    {
        bool cut = Error?.Kind == ErrorKind.Truncated && end - before.Position < Math.Max(leastBits, 1);
        if (Ok ? isMark : cut || Error.Kind == ErrorKind.Limit) return true;
        Error = null;
        Rewind(before);
        return false;
    }

    /// <summary>
    /// Confines reading to the next bits, unless they are not there. Until LeaveRegion they must be read: exactly, or else
    /// but for the spare bits of a byte.
    /// </summary>
    internal bool EnterRegion(int bits, bool exactly)
    {
        if (!Need((ulong)bits)) return false;
        Enter(Position, bits, exactly);
        return true;
    }

    internal void LeaveRegion()
    {
        if (exact && Left > 0) Fail(ErrorKind.Trailing, Position, Left, " bits are left over");
        if (Finish()) Position = end;
        Region region = outer[outer.Count - 1];
        outer.Resize(outer.Count - 1);
        RegionStart = region.Start;
        end = region.End;
        exact = region.Exact;
    }

    /// <summary>Reads other bytes in place of the message, unless something has failed.</summary>
    internal bool EnterLayer(ref ValueList<byte> layer)
    {
        if (!Ok) return false;
        int size = layer.Count;
        layer.Resize(size + 8);
        Enter(0, 8 * size, false);
        Buffer = layer.Items;
        Origin = 0;
        return true;
    }

    /// <summary>A failure in a layer is put at the bit where that began.</summary>
    internal void LeaveLayer(int at)
    {
        Region region = outer[outer.Count - 1];
        LeaveRegion();
        Buffer = region.Buffer;
        Origin = region.Origin;
        Position = region.Position;
        Order = region.Order;
        if (!Ok) Error.Bit = at;
    }

    /// <summary>Reads the next bits last byte first, unless they are not there.</summary>
    internal bool EnterReversed(int bits)
    {
        if (Position % 8 != 0) Fail(ErrorKind.Check, Position, "a reversed region must begin on a byte boundary");
        if (!Need((ulong)bits)) return false;
        ValueList<byte> region = Pool<byte>.Take();
        Read(ref region, (ulong)bits, 1);
        region.Reverse();
        return EnterLayer(ref region);
    }

    internal void LeaveReversed()
    {
        Finish();
        int bits = end, bit = Error?.Bit ?? 0, at = outer[outer.Count - 1].Position - bits;
        Pool<byte>.GiveBack(Buffer);
        LeaveLayer(at + Math.Max(bits - 8 - (bit & ~7) + (bit & 7), 0));
    }

    /// <summary>Makes it a reader of what has been written since a position.</summary>
    internal void Reset(BitStream written, int from)
    {
        Restart();
        Buffer = written.Buffer;
        Origin = written.Origin;
        Order = written.Order;
        Position = from;
        end = written.Position;
    }

    private void Enter(int start, int bits, bool exactly)
    {
        outer.Add(new Region
        {
            Buffer = Buffer, Origin = Origin, Position = Position, Start = RegionStart, End = end, Order = Order, Exact = exact,
        });
        Position = RegionStart = start;
        end = start + bits;
        exact = exactly;
    }

    private bool Reach(Run run, int fields)
    {
        for (int i = 0; i < fields; i++)
        {
            Skip(run.Widths[i]);
            if (Failed(run.Names[i])) return false;
        }
        return true;
    }

    private void FailShort(ulong count, int unitBits)
    {
        decimal bits = (decimal)count * unitBits;
        Fail(ErrorKind.Truncated, Position, "need ", bits, bits == 1 ? " bit" : " bits", ", have ", Left);
    }
}

/// <summary>Writes one message at a time. Reuse one, and it allocates nothing.</summary>
public sealed class Writer : BitStream
{
    private struct Ending
    {
        public int Position, LastBytes, Unit;
    }

    private struct Outer
    {
        public int Origin, Position, Start, FirstEnding;
        public BitOrder Order;
    }

    private ValueList<Ending> endings;
    private int firstEnding; // of the current region
    private ValueList<Outer> outer;
    private ValueList<byte> moved;
    private BitOrder asideOrder;
    private Reader probe;

    /// <summary>Empties it for the next message.</summary>
    public void Reset()
    {
        Restart();
        Variants.Clear();
        endings.Clear();
        outer.Clear();
        firstEnding = 0;
    }

    /// <summary>Ends the message, and reports whether it could be written.</summary>
    public bool Finish()
    {
        EndRegion(false);
        return Ok;
    }

    /// <summary>What was written, with zeros filling the last byte. It is valid until the next write.</summary>
    public ArraySegment<byte> Bytes => new ArraySegment<byte>(Buffer, Origin, (Position + 7) / 8);

    internal void Reject(params object[] message) => Fail(ErrorKind.Value, Position, message);

    internal void Bits(ulong n, int width)
    {
        if (n > Numbers.LowBits(width)) Reject(n, " is outside u", width);
        if (MakeRoom(width)) Put(n, width);
    }

    /// <summary>Writes one bit and returns it, unless something has failed.</summary>
    internal bool Flag(bool set)
    {
        Bits(set ? 1UL : 0, 1);
        return set && Ok;
    }

    internal void SignedBits(long n, int width)
    {
        ulong raw = (ulong)n & Numbers.LowBits(width);
        if (Numbers.SignExtend(raw, width) != n) Reject(n, " is outside i", width);
        Bits(raw, width);
    }

    internal void Ranged(long n, long least, long most)
    {
        if (n < least || n > most) Reject(n, " is outside int(", least, ", ", most, ")");
        Bits((ulong)(n - least), Numbers.BitLength((ulong)(most - least)));
    }

    internal void Varint(ulong n)
    {
        for (; n >= 0x80; n >>= 7) Bits((n & 0x7f) | 0x80, 8);
        Bits(n, 8);
    }

    internal void Svarint(long n) => Varint((ulong)((n << 1) ^ (n >> 63)));

    internal void Write(ValueList<byte> bytes) => Write(bytes, 8 * Math.Min(bytes.Count, MaxBytes + 1));

    internal void Write(ValueList<byte> bytes, int bits)
    {
        if (bits > 8L * bytes.Count) Reject(bytes.Count, " bytes do not hold ", bits, " bits");
        if (MakeRoom(bits)) Put(bytes, bits);
    }

    internal void Zeros(int bits)
    {
        if (!MakeRoom(bits)) return;
        for (; bits > 0; bits -= 56) Put(0, Math.Min(bits, 56));
    }

    internal void Align() => Zeros(Padding(1, RegionStart));

    /// <summary>
    /// Notes the end of a value that a reader takes to run up to the region's last bytes. The unit is the fewest bits that it
    /// would take for more of the value, or 0 if it looks only at whole bytes.
    /// </summary>
    internal void EndsHere(int lastBytes, int unit) =>
        endings.Add(new Ending { Position = Position, LastBytes = lastBytes, Unit = unit });

    /// <summary>Refuses a region that a reader would divide elsewhere. An exact one has no spare bits.</summary>
    internal void EndRegion(bool exact)
    {
        int end = exact ? Position : (Position + 7) & ~7;
        for (int i = firstEnding; i < endings.Count; i++)
        {
            Ending e = endings[i];
            int after = end - e.Position, spare = after % 8;
            if (after / 8 != e.LastBytes || (e.Unit > 0 && (spare >= e.Unit || (exact && spare > 0))))
            {
                Reject("a value that runs to the last ", e.LastBytes, " bytes of its region is followed by ", after, " bits");
            }
        }
        endings.Resize(firstEnding);
    }

    // A region whose size has to go before it is written after the message's last byte, and then set aside.
    internal ValueList<byte> AsideBytes;
    internal int AsideBits;

    internal bool BeginAside()
    {
        AsideBytes.Clear();
        AsideBits = 0;
        if (!Ok) return false;
        outer.Add(new Outer
        {
            Origin = Origin, Position = Position, Start = RegionStart, FirstEnding = firstEnding, Order = Order,
        });
        Origin += Bytes.Count;
        Position = RegionStart = 0;
        firstEnding = endings.Count;
        return true;
    }

    internal void EndAside()
    {
        Outer before = outer[outer.Count - 1];
        outer.Resize(outer.Count - 1);
        if (!Finish()) Error.Bit += before.Position;
        CopyBits(0, 8 * Bytes.Count, ref AsideBytes);
        AsideBits = Position;
        asideOrder = Order;
        Origin = before.Origin;
        Position = before.Position;
        RegionStart = before.Start;
        firstEnding = before.FirstEnding;
        Order = before.Order;
    }

    /// <summary>Ends an aside that replaces the zeros which stood for a field, since that depends on later ones.</summary>
    internal void EndPatch(Extent field)
    {
        EndAside();
        if (!Ok) Error.Bit = field.Begin;
        int end = Position, growth = AsideBits - (field.End - field.Begin);
        if (!MakeRoom(Math.Max(growth, 0) + 8)) return;
        // What follows the field moves up to the end of its last byte, since its bits may be in either order.
        int tail = ((end + 7) & ~7) - field.End;
        BitOrder order = Order;
        Order = asideOrder;
        CopyBits(field.End, tail, ref moved);
        Position = field.Begin;
        Put(0, 0);
        Put(AsideBytes, AsideBits);
        Put(moved, tail);
        Position = end + growth;
        Order = order;
    }

    /// <summary>Returns a reader of what has been written since a position.</summary>
    internal Reader ReadFrom(int position)
    {
        if (probe == null) probe = new Reader();
        probe.Reset(this, position);
        return probe;
    }

    /// <summary>Returns a reader of no bits, for a value that takes none.</summary>
    internal Reader BeginReadingNothing()
    {
        if (probe == null) probe = new Reader();
        probe.Reset(default(ReadOnlySpan<byte>));
        return probe;
    }

    internal void EndReadingNothing()
    {
        if (probe.Ok || !Ok) return;
        Error = probe.Error;
        Error.Bit = Position;
        if (Error.Kind == ErrorKind.Range) Error.Kind = ErrorKind.Value;
    }

    // The check of the bounds that every write goes through.
    private bool MakeRoom(int bits)
    {
        if ((uint)bits > (uint)(8 * MaxBytes - Position))
        {
            Fail(ErrorKind.Limit, Position, "the message is larger than the limit of ", MaxBytes, " bytes");
        }
        if (!Ok) return false;
        int needed = Origin + (Position + bits) / 8 + 16;
        if (needed > Buffer.Length) Array.Resize(ref Buffer, Math.Max(needed, 2 * Buffer.Length));
        return true;
    }

    // Appends a number that fits its width, and clears the bytes that follow.
    private void Put(ulong n, int width)
    {
        bool msb = Order == BitOrder.MsbFirst;
        if (width > 56)
        {
            Put(msb ? n >> 32 : n & Numbers.LowBits(width - 32), width - 32);
            Put(msb ? (uint)n : n >> (width - 32), 32);
            return;
        }
        int at = Origin + (Position >> 3), used = Position & 7;
        ulong kept = (byte)(Buffer[at] & (msb ? ~(0xff >> used) : (1 << used) - 1));
        ulong added = msb ? BinaryPrimitives.ReverseEndianness(n << 1 << (63 - used - width)) : n << used;
        BinaryPrimitives.WriteUInt64LittleEndian(new Span<byte>(Buffer, at, 8), kept | added);
        Position += width;
    }

    private void Put(ValueList<byte> bytes, int bits)
    {
        int whole = Position % 8 == 0 ? bits / 8 : 0;
        if (whole > 0) Array.Copy(bytes.Items, 0, Buffer, Origin + Position / 8, whole);
        Position += 8 * whole;
        for (int i = whole; 8 * i < bits; i++)
        {
            int width = Math.Min(bits - 8 * i, 8);
            Put(Order == BitOrder.MsbFirst ? (ulong)bytes[i] >> (8 - width) : bytes[i] & Numbers.LowBits(width), width);
        }
    }
}

/// <summary>Compares two values by writing them.</summary>
internal sealed class Comparison
{
    [ThreadStatic] private static Stack<Comparison> spare;

    public readonly Writer First = new Writer(), Second = new Writer();

    public static Comparison Begin() => spare?.Count > 0 ? spare.Pop() : new Comparison();

    /// <summary>Reports whether both could be written, and as the same bits and variants.</summary>
    public bool End()
    {
        bool same = First.Ok && Second.Ok && First.Position == Second.Position && Variants.Same(First.Variants, Second.Variants);
        for (int i = 0; same && i < First.Bytes.Count; i++) same = First.Buffer[i] == Second.Buffer[i];
        First.Reset();
        Second.Reset();
        if (spare == null) spare = new Stack<Comparison>();
        spare.Push(this);
        return same;
    }
}

/// <summary>Values that are not serialized. They ride beside the bytes, in a side table.</summary>
internal static class Variants
{
    public static bool Same(IList<object> a, IList<object> b)
    {
        if (a == null || b == null) return a == b;
        bool same = a.Count == b.Count;
        for (int i = 0; same && i < a.Count; i++) same = Equals(a[i], b[i]);
        return same;
    }

    public static object Read(Reader r)
    {
        int at = r.Position;
        ulong place = r.Varint();
        return place != 0 && AreThere(r, at, place, 1) ? r.Variants[(int)place - 1] : null;
    }

    public static void Write(Writer w, object variant)
    {
        if (variant != null) w.Variants.Add(variant);
        w.Varint(variant == null ? 0 : (ulong)w.Variants.Count);
    }

    public static object[] ReadRun(Reader r)
    {
        int at = r.Position;
        ulong place = r.Varint(), count = place == 0 ? 0 : r.Varint();
        return place != 0 && AreThere(r, at, place, count) ? r.Variants.GetRange((int)place - 1, (int)count).ToArray() : null;
    }

    public static void WriteRun(Writer w, object[] run)
    {
        w.Varint(run == null ? 0 : (ulong)w.Variants.Count + 1);
        if (run == null) return;
        w.Varint((ulong)run.Length);
        w.Variants.AddRange(run);
    }

    private static bool AreThere(Reader r, int at, ulong first, ulong count)
    {
        ulong have = (ulong)r.Variants.Count;
        if (first - 1 > have || count > have - (first - 1))
        {
            r.Fail(ErrorKind.State, at, "variant ", Math.Max(first, have + 1), " is not in the side table, which has ", have);
        }
        return r.Ok;
    }
}

/// <summary>Reads symbols as codes of which none begins another, and writes them.</summary>
internal sealed class PrefixCode
{
    private sealed class Node
    {
        public readonly Node[] Next = new Node[2];
        public int Symbol = -1;
    }

    private readonly string[] codes;
    private readonly Node root = new Node();

    /// <summary>Takes the bits of each symbol in the order in which they are read; none for one that is never sent.</summary>
    public PrefixCode(params string[] codes)
    {
        this.codes = codes;
        for (int symbol = 0; symbol < codes.Length; symbol++)
        {
            Node node = root;
            foreach (char digit in codes[symbol]) node = node.Next[digit & 1] ?? (node.Next[digit & 1] = new Node());
            if (node != root) node.Symbol = symbol;
        }
    }

    public int Read(Reader r)
    {
        int taken = 0;
        Node node = root;
        while (node != null && r.Ok && taken < r.Left)
        {
            node = node.Next[r.Peek(r.Position + taken++, 1)];
            if (node?.Symbol >= 0)
            {
                r.Skip(taken);
                return node.Symbol;
            }
        }
        // pktool looks at several bits at a time, and says that bits begin no code only if it has all of those.
        int looked = Math.Min(10, Numbers.BitLength((ulong)codes.Length) + 2);
        while (looked < taken) looked += 3;
        if (node == null && looked <= r.Left) r.Fail(ErrorKind.Range, r.Position, "these bits begin no code");
        r.Fail(ErrorKind.Truncated, r.Position, "the ", r.Left, "-bit rest is no whole code");
        return 0;
    }

    public void Write(Writer w, int symbol)
    {
        string code = (uint)symbol < codes.Length ? codes[symbol] : "";
        if (code == "") w.Reject(symbol, " has no code");
        foreach (char digit in code) w.Flag(digit == '1');
    }
}
