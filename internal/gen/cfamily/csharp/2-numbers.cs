/// <summary>Integer operations that are defined for all operands, since a bad message can put anything in one.</summary>
internal static class Numbers
{
    public static ulong LowBits(int width) => width >= 64 ? ulong.MaxValue : (1UL << width) - 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long SignExtend(ulong bits, int width) => width == 0 ? 0 : (long)(bits << (64 - width)) >> (64 - width);

    /// <summary>Reverses the bytes of a number whose width is a multiple of 8 bits.</summary>
    public static ulong SwapBytes(ulong n, int width) => width == 0 ? 0 : BinaryPrimitives.ReverseEndianness(n) >> (64 - width);

    public static int BitLength(ulong n)
    {
        int length = 0;
        for (; n != 0; n >>= 1) length++;
        return length;
    }

    public static int OnesCount(ulong n)
    {
        int count = 0;
        for (; n != 0; n &= n - 1) count++;
        return count;
    }

    public static long Quotient(long a, long b) => b == 0 ? 0 : b == -1 ? -a : a / b;
    public static ulong Quotient(ulong a, ulong b) => b == 0 ? 0 : a / b;
    public static long Modulus(long a, long b) => b == 0 || b == -1 ? 0 : a % b;
    public static ulong Modulus(ulong a, ulong b) => b == 0 ? 0 : a % b;

    public static long ShiftLeft(long n, ulong count) => count >= 64 ? 0 : n << (int)count;
    public static ulong ShiftLeft(ulong n, ulong count) => count >= 64 ? 0 : n << (int)count;
    public static long ShiftRight(long n, ulong count) => n >> (int)Math.Min(count, 63);
    public static ulong ShiftRight(ulong n, ulong count) => count >= 64 ? 0 : n >> (int)count;

    public static T Lesser<T>(T a, T b) where T : IComparable<T> => a.CompareTo(b) < 0 ? a : b;
    public static T Greater<T>(T a, T b) where T : IComparable<T> => a.CompareTo(b) > 0 ? a : b;

    // Of floats, the result is NaN if either is, and -0 is less than 0.
    public static double Lesser(double a, double b) => double.IsNaN(a) || a < b || (a == b && double.IsNegative(a)) ? a : b;
    public static double Greater(double a, double b) => double.IsNaN(a) || a > b || (a == b && !double.IsNegative(a)) ? a : b;

    /// <summary>Rounds once. Some runtimes' own conversion rounds twice.</summary>
    public static double ToDouble(ulong n) => (long)n >= 0 ? (long)n : 2.0 * (long)((n >> 1) | (n & 1));
}

/// <summary>An integer of 128 bits, for arithmetic whose result may be negative or may need all of a ulong.</summary>
public struct Wide : IEquatable<Wide>, IComparable<Wide>
{
    private static readonly Wide TooWide = new Wide(1, 0);

    private readonly long high;
    public readonly ulong Low;

    private Wide(long high, ulong low)
    {
        this.high = high;
        Low = low;
    }

    public static Wide Of(long n) => new Wide(n >> 63, (ulong)n);
    public static Wide Of(ulong n) => new Wide(0, n);

    /// <summary>Returns the whole part of a float.</summary>
    public static Wide OfFloat(double v)
    {
        const double half = 9223372036854775808.0;
        if (v >= half && v < 2 * half) return Of((ulong)(long)(v - half) + (1UL << 63));
        return v >= -half && v < half ? Of((long)v) : TooWide;
    }

    /// <summary>Returns the number that decimal text spells.</summary>
    public static Wide OfText(string text)
    {
        if (string.IsNullOrEmpty(text) || text[text.Length - 1] == '\0') return TooWide;
        if (long.TryParse(text, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long signed)) return Of(signed);
        return ulong.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out ulong unsigned) ? Of(unsigned) : TooWide;
    }

    /// <summary>Whether it is in neither a long nor a ulong.</summary>
    public bool Overflows => high != 0 && (high != -1 || Low >> 63 == 0);

    public double ToDouble() => high < 0 ? (long)Low : Numbers.ToDouble(Low);
    public override string ToString() => (high < 0 ? "-" : "") + Magnitude.ToString(CultureInfo.InvariantCulture);

    public Wide ShiftedLeft(ulong count) => count >= 64 && Low != 0 ? TooWide : this * Of(Numbers.ShiftLeft(1UL, count));
    public Wide ShiftedRight(ulong count) =>
        high < 0 ? Of(Numbers.ShiftRight((long)Low, count)) : Of(Numbers.ShiftRight(Low, count));

    public static Wide operator -(Wide n) => default(Wide) - n;
    public static Wide operator ~(Wide n) => new Wide(~n.high, ~n.Low);
    public static Wide operator +(Wide n, Wide m) => new Wide(n.high + m.high + (n.Low + m.Low < n.Low ? 1 : 0), n.Low + m.Low);
    public static Wide operator -(Wide n, Wide m) => new Wide(n.high - m.high - (n.Low < m.Low ? 1 : 0), n.Low - m.Low);
    public static Wide operator /(Wide n, Wide m) => WithSign(n.high != m.high, Numbers.Quotient(n.Magnitude, m.Magnitude));
    public static Wide operator %(Wide n, Wide m) => WithSign(n.high < 0, Numbers.Modulus(n.Magnitude, m.Magnitude));
    public static Wide operator &(Wide n, Wide m) => new Wide(n.high & m.high, n.Low & m.Low);
    public static Wide operator |(Wide n, Wide m) => new Wide(n.high | m.high, n.Low | m.Low);
    public static Wide operator ^(Wide n, Wide m) => new Wide(n.high ^ m.high, n.Low ^ m.Low);

    public static Wide operator *(Wide n, Wide m)
    {
        if (m.Magnitude != 0 && n.Magnitude > ulong.MaxValue / m.Magnitude) return TooWide;
        return WithSign(n.high != m.high, n.Magnitude * m.Magnitude);
    }

    public static bool operator ==(Wide n, Wide m) => n.Equals(m);
    public static bool operator !=(Wide n, Wide m) => !n.Equals(m);
    public static bool operator <(Wide n, Wide m) => n.CompareTo(m) < 0;
    public static bool operator >(Wide n, Wide m) => n.CompareTo(m) > 0;
    public static bool operator <=(Wide n, Wide m) => n.CompareTo(m) <= 0;
    public static bool operator >=(Wide n, Wide m) => n.CompareTo(m) >= 0;

    public int CompareTo(Wide m) => high != m.high ? high.CompareTo(m.high) : Low.CompareTo(m.Low);
    public bool Equals(Wide m) => high == m.high && Low == m.Low;
    public override bool Equals(object other) => other is Wide && Equals((Wide)other);
    public override int GetHashCode() => Low.GetHashCode();

    private ulong Magnitude => high < 0 ? 0 - Low : Low;

    private static Wide WithSign(bool negative, ulong size) => negative ? -Of(size) : Of(size);
}
