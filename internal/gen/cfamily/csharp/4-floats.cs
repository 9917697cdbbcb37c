internal static class Floats
{
    public static uint Bits(float v) => (uint)BitConverter.SingleToInt32Bits(v);
    public static ulong Bits(double v) => (ulong)BitConverter.DoubleToInt64Bits(v);
    public static float SingleOfBits(uint bits) => BitConverter.Int32BitsToSingle((int)bits);
    public static double DoubleOfBits(ulong bits) => BitConverter.Int64BitsToDouble((long)bits);

    public static double Floor(double v) => Math.Floor(v);
    public static double Sqrt(double v) => Math.Sqrt(v);
    public static double RoundToEven(double v) => Math.Round(v);

    /// <summary>Rounds halves away from zero.</summary>
    public static double Round(double v)
    {
        double whole = Math.Truncate(v);
        return Math.Abs(v - whole) >= 0.5 ? whole + Math.Sign(v) : whole;
    }

    /// <summary>Takes an exponent from -1022 to 1023.</summary>
    public static double PowerOfTwo(int exponent) => DoubleOfBits((ulong)(exponent + 1023) << 52);

    public static int Exponent(double v) => (int)((Bits(v) >> 52) & 0x7ff) - 1023;

    /// <summary>Reports whether an operation on two finite numbers gave an infinite result.</summary>
    public static bool Overflows(double result, double a, double b) =>
        double.IsInfinity(result) && !double.IsInfinity(a) && !double.IsInfinity(b);

    /// <summary>Returns the bits of the nearest float. A NaN keeps its payload, which a conversion may not.</summary>
    public static uint NarrowedBits(double v)
    {
        uint sign = (uint)(Bits(v) >> 63) << 31, payload = (uint)(Bits(v) >> 29) & 0x7fffff;
        return double.IsNaN(v) && payload != 0 ? sign | 0x7f800000 | payload : Bits((float)v);
    }

    /// <summary>Returns the exact value of an IEEE 754 half.</summary>
    public static float OfHalf(uint half)
    {
        uint sign = half >> 15 << 31, exponent = (half >> 10) & 0x1f, fraction = half & 0x3ff;
        if (exponent == 0) return SingleOfBits(sign | Bits(fraction / 16777216f));
        return SingleOfBits(sign | ((exponent == 0x1f ? 0xff : exponent + 112) << 23) | (fraction << 13));
    }

    /// <summary>Returns the nearest half, with ties to even. Magnitudes from 65520 become infinite.</summary>
    public static ushort Half(double v)
    {
        int sign = (int)(Bits(v) >> 63) << 15, exponent = Math.Max(Exponent(v), -14);
        if (double.IsNaN(v)) return (ushort)(sign | 0x7e00 | ((int)(Bits(v) >> 42) & 0x3ff));
        if (Math.Abs(v) >= 65520) return (ushort)(sign | 0x7c00);
        // The leading bit of the rounded fraction carries into the exponent.
        return (ushort)(sign | (((exponent + 14) << 10) + (int)Math.Round(Math.Abs(v) * PowerOfTwo(10 - exponent))));
    }

    /// <summary>A NaN that was read from a half keeps its bits.</summary>
    public static ushort Half(float v)
    {
        uint payload = (Bits(v) >> 13) & 0x3ff;
        return float.IsNaN(v) && payload != 0 ? (ushort)((Bits(v) >> 31 << 15) | 0x7c00 | payload) : Half((double)v);
    }
}

/// <summary>
/// The schema type float(min, max, resolution): a range of floats as the codes 0 to Steps.
/// The casts make a runtime that computes in doubles round each result.
/// </summary>
internal sealed class Quantizer
{
    public float Least, Span;
    public uint Steps;

    public uint Code(float v)
    {
        float share = (float)((float)(v - Least) / Span);
        if (!(share > 0)) return 0;
        float rounded = (float)((float)(Math.Min(share, 1f) * (float)Steps) + 0.5f);
        return (uint)Math.Min((long)rounded, Steps);
    }

    public float Value(uint code) => (float)((float)((float)((float)code / (float)Steps) * Span) + Least);

    public bool Same(float a, float b) => !float.IsNaN(a) && !float.IsNaN(b) && Code(a) == Code(b);
}

/// <summary>
/// A step and an offset as whole numbers of 1 / Unit, so that step 115 of 0.01 is 1.15 and not 1.1500000000000001.
/// </summary>
internal sealed class DecimalSteps
{
    public double Step, Offset, Unit;

    /// <summary>Returns the double that is nearest to some steps and the offset.</summary>
    public double Value(bool negative, ulong count)
    {
        double steps = (negative ? -Numbers.ToDouble(count) : Numbers.ToDouble(count)) * Step;
        if (Math.Abs(steps) + Math.Abs(Offset) < 1L << 53) return (steps + Offset) / Unit;
        // The sum in 128 bits, taken with the sign of the steps.
        ulong factor = (ulong)Math.Abs(Step), extra = (ulong)Math.Abs(Offset);
        ulong middle = (count >> 32) * (uint)factor + (((ulong)(uint)count * (uint)factor) >> 32);
        ulong carried = (uint)count * (factor >> 32) + (uint)middle;
        ulong high = (count >> 32) * (factor >> 32) + (middle >> 32) + (carried >> 32), low = count * factor;
        if ((Offset < 0) == (steps < 0))
        {
            low += extra;
            if (low < extra) high++;
        }
        else
        {
            if (high == 0 && low <= extra) return (steps + Offset) / Unit;
            if (low < extra) high--;
            low -= extra;
        }
        return steps < 0 ? -Divided(high, low) : Divided(high, low);
    }

    // Divides a number that is not zero by the unit, bit by bit, so that the result is rounded once.
    private double Divided(ulong high, ulong low)
    {
        int shift = 52 - Floats.Exponent(Unit), exponent = 128 + shift;
        ulong divisor = (ulong)(Unit * Floats.PowerOfTwo(shift)), result = 0, rest = 0;
        for (; result >> 61 == 0; exponent--)
        {
            rest = (rest << 1) | (high >> 63);
            high = (high << 1) | (low >> 63);
            low <<= 1;
            result = (result << 1) | (rest / divisor);
            rest %= divisor;
        }
        return (long)(result | ((rest | high | low) == 0 ? 0UL : 1)) * Floats.PowerOfTwo(exponent);
    }
}

/// <summary>
/// The schema type scaled&lt;T&gt;(step, offset). It holds an integer of Least to Most as the bits of a long.
/// </summary>
internal sealed class Scale
{
    public double Step, Offset;
    public long Least, Most;
    public bool Signed, Clamps;
    public DecimalSteps Exact;

    public double Value(long n)
    {
        bool negative = AsDouble(n) < 0;
        return Exact?.Value(negative, (ulong)(negative ? -n : n)) ?? (double)(AsDouble(n) * Step) + Offset;
    }

    public long Raw(Writer w, double v)
    {
        if (Nearest(v, out long n)) return n;
        w.Reject(v, " is outside ", Math.Min(Value(Least), Value(Most)), " to ", Math.Max(Value(Least), Value(Most)));
        return n;
    }

    public double Rounded(double v)
    {
        Nearest(v, out long n);
        return Value(n);
    }

    public bool Same(double a, double b) => Nearest(a, out long first) && Nearest(b, out long second) && first == second;

    private double AsDouble(long n) => Signed ? n : Numbers.ToDouble((ulong)n);

    // Finds the nearest integer, and reports whether the type can carry the number.
    private bool Nearest(double v, out long n)
    {
        double steps = Floats.Round((v - Offset) / Step);
        bool inside = steps > AsDouble(Least) && steps < AsDouble(Most);
        n = inside ? (long)Wide.OfFloat(steps).Low : steps >= AsDouble(Most) ? Most : Least;
        if (Math.Abs(steps) + Math.Abs(Offset / Step) > 1L << 48 && !(inside && Value(n) == v) && Search(v, ref n)) return true;
        return inside || (!double.IsNaN(v) && (Clamps || steps == AsDouble(n) || Value(n) == v));
    }

    // Looks for an integer of exactly a number, where there are so many steps that dividing can miss it.
    private bool Search(double v, ref long n)
    {
        long low = Least, high = Most;
        while (low != high)
        {
            long middle = low + (long)((ulong)(high - low) >> 1);
            double there = Value(middle);
            if (there != v && (there < v) == (Step > 0)) low = middle + 1;
            else high = middle;
        }
        if (Value(low) == v) n = low;
        return Value(low) == v;
    }
}

/// <summary>
/// A rotation as the schema type quat(width) sends it: the index of its largest component, and a code for each other.
/// </summary>
internal struct PackedRotation
{
    private const double Sqrt2 = 1.4142135623730951;

    private int width, largest;
    private QuaternionD codes; // under the components' own indexes
    private bool finite;

    private double Middle => (1L << (width - 1)) - 1;

    /// <summary>Packing what was unpacked gives the same codes, which a delta relies on.</summary>
    public PackedRotation(QuaternionD q, int width) : this()
    {
        this.width = width;
        finite = double.IsFinite(q.X) && double.IsFinite(q.Y) && double.IsFinite(q.Z) && double.IsFinite(q.W);
        if (!finite) return;
        largest = LargestOf(q);
        // Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
        double factor = Floats.PowerOfTwo(Math.Max(-Floats.Exponent(q[largest]), -1022)), squares = 0;
        for (int i = 3; i >= 0; i--)
        {
            q[i] *= factor;
            squares += (double)(q[i] * q[i]);
        }
        double scale = squares > 0 ? Math.Sign(q[largest]) * Sqrt2 * Middle / Math.Sqrt(squares) : 0;
        for (int i = 0; i < 4; i++)
        {
            if (i != largest) codes[i] = Math.Min(Math.Max(Floats.Round(q[i] * scale), -Middle), Middle) + Middle;
        }
        // Rounding can make another component the largest. That one then takes a step towards zero.
        for (int tries = 0; tries < 6; tries++)
        {
            int rival = LargestWhenRead();
            if (rival == largest) break;
            codes[rival] += codes[rival] > Middle ? -1 : 1;
        }
    }

    public static QuaternionD Read(Reader r, int width)
    {
        int at = r.Position;
        var packed = new PackedRotation { width = width, largest = (int)r.Bits(2) };
        for (int i = 0; i < 4; i++)
        {
            if (i != packed.largest) packed.codes[i] = (long)r.Bits(width);
        }
        if (!packed.Unpack(out QuaternionD q)) r.Fail(ErrorKind.Range, at, "no unit quaternion has these three components");
        return q;
    }

    public void Write(Writer w)
    {
        if (!finite) w.Reject("a rotation must be finite");
        w.Bits((ulong)largest, 2);
        for (int i = 0; i < 4; i++)
        {
            if (i != largest) w.Bits((ulong)codes[i], width);
        }
    }

    public bool Same(PackedRotation other) =>
        finite && other.finite && largest == other.largest &&
        codes.X == other.codes.X && codes.Y == other.codes.Y && codes.Z == other.codes.Z && codes.W == other.codes.W;

    // The last of several that are equal but for rounding.
    private static int LargestOf(QuaternionD q)
    {
        int best = 3;
        for (int i = 2; i >= 0; i--)
        {
            if (Math.Abs(q[i]) * 0.999999999999 > Math.Abs(q[best])) best = i;
        }
        return best;
    }

    // Up to 20 bits, a reader gets floats.
    private int LargestWhenRead()
    {
        Unpack(out QuaternionD q);
        return LargestOf(q) != largest || width > 20 ? LargestOf(q) : LargestOf((Quaternion)q);
    }

    // Reports whether a unit quaternion has these codes.
    private bool Unpack(out QuaternionD q)
    {
        q = default(QuaternionD);
        double squares = 0;
        for (int i = 0; i < 4; i++)
        {
            if (i == largest) continue;
            if (codes[i] > 2 * Middle) return false;
            q[i] = (codes[i] - Middle) / (Sqrt2 * Middle);
            squares += (double)(q[i] * q[i]);
        }
        q[largest] = Math.Sqrt(Math.Max(1 - squares, 0));
        return squares <= 1.001;
    }
}

public struct Quaternion
{
    public float X, Y, Z, W;

    public static implicit operator QuaternionD(Quaternion q) => new QuaternionD { X = q.X, Y = q.Y, Z = q.Z, W = q.W };

    public static explicit operator Quaternion(QuaternionD q) =>
        new Quaternion { X = (float)q.X, Y = (float)q.Y, Z = (float)q.Z, W = (float)q.W };
}

/// <summary>A rotation in doubles.</summary>
public struct QuaternionD
{
    public double X, Y, Z, W;

    internal double this[int index]
    {
        get => index == 0 ? X : index == 1 ? Y : index == 2 ? Z : W;
        set
        {
            if (index == 0) X = value;
            else if (index == 1) Y = value;
            else if (index == 2) Z = value;
            else W = value;
        }
    }
}
