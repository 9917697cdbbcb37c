/// <summary>
/// Strings as the UTF-8 that the wire has. A byte that is not UTF-8 is kept as the lone surrogate U+DC00 plus that byte,
/// so it is written again as it came. Null is the empty string.
/// </summary>
internal static class Text
{
    /// <summary>Allocates only if the text differs from what the string holds.</summary>
    public static void Read(Reader r, ref string text, ulong count)
    {
        ValueList<byte> bytes = Pool<byte>.Take();
        r.Read(ref bytes, count);
        if (text == null || !Same(bytes, text)) text = Of(bytes);
        Pool<byte>.GiveBack(bytes);
    }

    public static void ReadCString(Reader r, ref string text)
    {
        Read(r, ref text, UnitsToZero(r, 8, 8));
        r.Skip(8);
    }

    public static void Write(Writer w, string text)
    {
        ValueList<byte> bytes = Pool<byte>.Take();
        if (!Append(ref bytes, text)) w.Reject("the string has half of a surrogate pair");
        w.Write(bytes);
        Pool<byte>.GiveBack(bytes);
    }

    public static string Of(ValueList<byte> bytes)
    {
        ValueList<char> chars = Pool<char>.Take();
        for (int at = 0; at < bytes.Count;)
        {
            int size = CharacterSize(bytes, at), c = size == 1 ? bytes[at] : bytes[at] & (0x7f >> size);
            for (int i = 1; i < size; i++) c = (c << 6) | (bytes[at + i] & 0x3f);
            if (size == 4) chars.Add((char)(0xd7c0 + (c >> 10)));
            chars.Add((char)(size == 4 || (size == 1 && c >= 0x80) ? 0xdc00 + (c & 0x3ff) : c));
            at += size;
        }
        string text = chars.Count == 0 ? "" : new string(chars.Items, 0, chars.Count);
        Pool<char>.GiveBack(chars);
        return text;
    }

    /// <summary>Adds a string's bytes, and reports whether it has some for each of its characters.</summary>
    public static bool Append(ref ValueList<byte> bytes, string text)
    {
        bool whole = true;
        for (int i = 0; i < text?.Length; i++)
        {
            int c = char.IsSurrogatePair(text, i) ? char.ConvertToUtf32(text, i++) : text[i];
            int size = c < 0x80 || (c >= 0xdc80 && c <= 0xdcff) ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
            whole &= size != 3 || !char.IsSurrogate((char)c);
            bytes.Add((byte)(size == 1 ? c : (0xf00 >> size) | (c >> (6 * (size - 1)))));
            while (--size > 0) bytes.Add((byte)(0x80 | ((c >> (6 * (size - 1))) & 0x3f)));
        }
        return whole;
    }

    public static void Copy(ref ValueList<byte> to, string text)
    {
        to.Clear();
        Append(ref to, text);
    }

    public static ValueList<byte> BytesOf(string text)
    {
        var bytes = default(ValueList<byte>);
        Append(ref bytes, text);
        return bytes;
    }

    /// <summary>A string's bytes, until it is disposed.</summary>
    internal struct Utf8 : IDisposable
    {
        public ValueList<byte> Bytes;

        public Utf8(string text)
        {
            Bytes = Pool<byte>.Take();
            Append(ref Bytes, text);
        }

        public void Dispose() => Pool<byte>.GiveBack(Bytes);
    }

    public static int Length(string text)
    {
        using (var utf8 = new Utf8(text)) return utf8.Bytes.Count;
    }

    public static bool Same(string a, string b) => (a ?? "") == (b ?? "");

    public static bool Same(ValueList<byte> bytes, string text)
    {
        using (var utf8 = new Utf8(text)) return Lists.Same(bytes, utf8.Bytes);
    }

    public static bool Same(ValueList<string> a, ValueList<string> b)
    {
        bool same = a.Count == b.Count;
        for (int i = 0; same && i < a.Count; i++) same = Same(a[i], b[i]);
        return same;
    }

    /// <summary>Returns the bytes of the UTF-8 character at an index, or 1 if there is none.</summary>
    public static int CharacterSize(ValueList<byte> bytes, int at)
    {
        int first = bytes.ItemOrZero((ulong)at), second = bytes.ItemOrZero((ulong)at + 1);
        int size = first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
        for (int i = 1; i < size; i++)
        {
            if (bytes.ItemOrZero((ulong)(at + i)) >> 6 != 2) return 1;
        }
        bool overlong = (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
        return overlong || (first == 0xed && second > 0x9f) || (first == 0xf4 && second > 0x8f) ? 1 : size;
    }

    /// <summary>Makes text from a packet safe to log.</summary>
    public static string InQuotes(string text)
    {
        var result = new StringBuilder("\"");
        foreach (byte b in BytesOf(text))
        {
            if (b < ' ' || b > '~' || b == '"' || b == '\\') result.Append("\\x").Append(b.ToString("x2"));
            else result.Append((char)b);
        }
        return result.Append('"').ToString();
    }

    /// <summary>Returns how many code units of the next bits come before a zero.</summary>
    public static ulong UnitsInBuffer(Reader r, int zeroBits, int unitBits, int bits)
    {
        int taken = 0;
        while (taken + zeroBits <= bits && r.Peek(r.Position + taken, zeroBits) != 0) taken += zeroBits;
        return (ulong)((taken + zeroBits <= bits ? taken : bits) / unitBits);
    }

    public static ulong UnitsToZero(Reader r, int zeroBits, int unitBits)
    {
        ulong count = UnitsInBuffer(r, zeroBits, unitBits, r.Left);
        if ((int)count * unitBits + zeroBits > r.Left)
        {
            r.Fail(ErrorKind.Truncated, r.Position, "no zero ends the string within the ", r.Left / 8, " bytes that are left");
        }
        return count;
    }

    public static bool HasZero(string text) => text?.IndexOf('\0') >= 0;

    /// <summary>Reports whether text has a code unit that is zero. Each is so many of its items long.</summary>
    public static bool HasZero<T>(ValueList<T> text, int unit) where T : IEquatable<T>
    {
        for (int at = 0, zeros = 0; at < text.Count; at++)
        {
            zeros = (at % unit == 0 ? 0 : zeros) + (text[at].Equals(default(T)) ? 1 : 0);
            if (zeros == unit) return true;
        }
        return false;
    }
}

/// <summary>The schema's functions on text, which count in bytes.</summary>
internal static class TextFunctions
{
    public static int Compare(string a, string b)
    {
        using (Text.Utf8 x = new Text.Utf8(a), y = new Text.Utf8(b)) return x.Bytes.AsSpan().SequenceCompareTo(y.Bytes.AsSpan());
    }

    public static string Join(string a, string b)
    {
        using (var utf8 = new Text.Utf8(a + b)) return Text.Of(utf8.Bytes); // two halves of a character may meet
    }

    public static byte ByteAt(string text, ulong index)
    {
        using (var utf8 = new Text.Utf8(text)) return utf8.Bytes.ItemOrZero(index);
    }

    /// <summary>Is empty if the bounds are not inside the text.</summary>
    public static string Slice(string text, ulong from, ulong to)
    {
        using (var utf8 = new Text.Utf8(text))
        {
            ValueList<byte> bytes = utf8.Bytes;
            if (from >= to || to > (ulong)bytes.Count) return "";
            Array.Copy(bytes.Items, (int)from, bytes.Items, 0, (int)(to - from));
            bytes.Resize((int)(to - from));
            return Text.Of(bytes);
        }
    }

    public static int IndexOf(string text, string part)
    {
        using (Text.Utf8 x = new Text.Utf8(text), y = new Text.Utf8(part)) return Find(x.Bytes, y.Bytes, 0, 1);
    }

    public static int LastIndexOf(string text, string part)
    {
        using (Text.Utf8 x = new Text.Utf8(text), y = new Text.Utf8(part))
        {
            return Find(x.Bytes, y.Bytes, x.Bytes.Count - y.Bytes.Count, -1);
        }
    }

    /// <summary>An empty part occurs before each character, and at the end.</summary>
    public static int Occurrences(string text, string part)
    {
        using (Text.Utf8 x = new Text.Utf8(text), y = new Text.Utf8(part))
        {
            int count = 0;
            for (int at = Find(x.Bytes, y.Bytes, 0, 1); at >= 0; count++)
            {
                at = Find(x.Bytes, y.Bytes, at + (y.Bytes.Count > 0 ? y.Bytes.Count : Text.CharacterSize(x.Bytes, at)), 1);
            }
            return count;
        }
    }

    private static int Find(ValueList<byte> text, ValueList<byte> part, int at, int step)
    {
        for (; at >= 0 && at + part.Count <= text.Count; at += step)
        {
            int matched = 0;
            while (matched < part.Count && text[at + matched] == part[matched]) matched++;
            if (matched == part.Count) return at;
        }
        return -1;
    }
}

/// <summary>Floats as text. It counts in exact digits, since Mono's own conversions may be a step away.</summary>
internal static class FloatText
{
    private const long Infinite = 0x7ff0000000000000;

    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    private static readonly Regex Number = new Regex(
        @"\A[+-]?(?:(?<word>inf|infinity)|(?=\.?[0-9])(?<whole>(?>[0-9]*))\.?(?<part>[0-9]*)(?:e(?<power>[+-]?[0-9]+))?|" +
        @"(?<hex>0x)(?=\.?[0-9a-f])(?<whole>(?>[0-9a-f]*))\.?(?<part>[0-9a-f]*)p(?<power>[+-]?[0-9]+))\z",
        RegexOptions.IgnoreCase | RegexOptions.CultureInvariant);

    /// <summary>Returns the fewest digits that read back as a number, with no exponent.</summary>
    public static string Of(double v)
    {
        if (!double.IsFinite(v)) return double.IsNaN(v) ? "NaN" : v > 0 ? "+Inf" : "-Inf";
        Digits shortest = v == 0 ? new Digits("", 0) : Shortest((long)Floats.Bits(Math.Abs(v)));
        int whole = (int)shortest.Whole;
        string digits = new string('0', Math.Max(1 - whole, 0)) + shortest.Text.PadRight(Math.Max(whole, 0), '0');
        return (double.IsNegative(v) ? "-" : "") + digits.Insert(Math.Max(whole, 1), ".").TrimEnd('.');
    }

    /// <summary>Returns the number that text spells: in decimal, in hex with an exponent, or as inf or nan.</summary>
    public static Optional<double> Parse(string text)
    {
        if (string.Equals(text, "nan", StringComparison.OrdinalIgnoreCase)) return Floats.DoubleOfBits(0x7ff8000000000001);
        Match match = Number.Match(text ?? "");
        if (!match.Success) return default(Optional<double>);
        long bits = Infinite;
        if (!match.Groups["word"].Success)
        {
            string part = match.Groups["part"].Value, power = match.Groups["power"].Value;
            string digits = match.Groups["whole"].Value + part;
            if (!int.TryParse(power, NumberStyles.AllowLeadingSign, Invariant, out int exponent) && power != "")
            {
                exponent = power[0] == '-' ? int.MinValue : int.MaxValue;
            }
            bool hex = match.Groups["hex"].Success;
            bits = Nearest(hex ? OfHex(digits, exponent - 4L * part.Length) : new Digits(digits, (long)exponent - part.Length));
            if (bits == Infinite) return default(Optional<double>);
        }
        return Floats.DoubleOfBits((ulong)bits | (text[0] == '-' ? 1UL << 63 : 0));
    }

    // A number that is not negative: 0.Text times ten to the power of Whole. Text neither begins nor ends with a zero.
    private struct Digits
    {
        public readonly string Text;
        public readonly long Whole;

        public Digits(string digits, long exponent)
        {
            Text = digits.Trim('0');
            Whole = Text == "" ? 0 : digits.TrimStart('0').Length + exponent;
        }

        // Returns n times two to the power of an exponent.
        public static Digits Of(long n, int exponent)
        {
            var digits = new List<char>(); // the last first
            for (int left = Math.Abs(exponent); n > 0 || left > 0;)
            {
                int steps = n > 0 ? 0 : Math.Min(left, 20);
                long factor = 1;
                for (int i = 0; i < steps; i++) factor *= exponent < 0 ? 5 : 2;
                for (int i = 0; i < digits.Count || n > 0; i++, n /= 10)
                {
                    if (i == digits.Count) digits.Add('0');
                    n += (digits[i] - '0') * factor;
                    digits[i] = (char)('0' + n % 10);
                }
                left -= steps;
            }
            digits.Reverse();
            return new Digits(new string(digits.ToArray()), Math.Min(exponent, 0));
        }

        public int CompareTo(Digits other) =>
            Text == "" || other.Text == "" || Whole == other.Whole
                ? string.CompareOrdinal(Text, other.Text) : Whole.CompareTo(other.Whole);
    }

    // Returns the value of a double's bits, or the number halfway to the next.
    private static Digits Exactly(long bits, bool halfway)
    {
        long exponent = Math.Max(bits >> 52, 1), fraction = bits - ((exponent - 1) << 52);
        return Digits.Of(2 * fraction + (halfway ? 1 : 0), (int)exponent - 1076);
    }

    // Reports whether a number rounds to a double above some bits. A tie goes to the even one.
    private static bool IsAbove(Digits number, long bits, Digits halfway) =>
        Math.Sign(number.CompareTo(halfway)) + (bits & 1) > 0;

    private static long Nearest(Digits number)
    {
        long low = 0, high = Infinite;
        string rough = "0." + number.Text.Substring(0, Math.Min(number.Text.Length, 20)) + "0e" + number.Whole.ToString(Invariant);
        double.TryParse(rough, NumberStyles.Float, Invariant, out double guess);
        for (int tries = 0; low < high; tries++) // the runtime's guess is tried first, and so mostly last
        {
            long middle = low + (high - low) / 2;
            if (tries < 2) middle = Math.Min(Math.Max((long)Floats.Bits(guess) - tries, low), high - 1);
            if (IsAbove(number, middle, Exactly(middle, true))) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    private static Digits Shortest(long bits)
    {
        Digits exact = Exactly(bits, false), below = Exactly(bits - 1, true), above = Exactly(bits, true);
        for (int count = 1; count < exact.Text.Length; count++)
        {
            long kept = long.Parse(exact.Text.Substring(0, count), Invariant);
            int rest = string.CompareOrdinal(exact.Text.Substring(count), "5");
            bool roundsUp = rest > 0 || (rest == 0 && kept % 2 == 1);
            foreach (long digits in roundsUp ? new[] { kept + 1, kept } : new[] { kept, kept + 1 })
            {
                var near = new Digits(digits.ToString(Invariant), exact.Whole - count);
                if (IsAbove(near, bits - 1, below) && !IsAbove(near, bits, above)) return near;
            }
        }
        return exact;
    }

    // Of the digits past 58 bits, it keeps only whether any is set, which is enough to round by.
    private static Digits OfHex(string digits, long exponent)
    {
        long n = 0;
        foreach (char c in digits)
        {
            long digit = Convert.ToInt32(c.ToString(), 16);
            if (n >> 58 != 0) exponent += 4;
            n = n >> 58 == 0 ? (n << 4) | digit : n | Math.Min(digit, 1);
        }
        return Digits.Of(n, (int)Math.Min(Math.Max(exponent, -1200), 1200));
    }
}
