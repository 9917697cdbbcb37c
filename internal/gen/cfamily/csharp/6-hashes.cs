/// <summary>Gathers the arguments of a hash in a pooled list, which taking the hash gives back.</summary>
internal static class HashInput
{
    /// <summary>Returns the byte at a bit, with the bits of one field as zeros.</summary>
    public static byte ByteAt(BitStream stream, int at, Extent own)
    {
        int from = Math.Min(Math.Max(own.Start - at, 0), 8), to = Math.Min(Math.Max(own.End - at, 0), 8);
        int hidden = stream.Order == BitOrder.MsbFirst ? (0xff >> from) & ~(0xff >> to) : (0xff << from) & ~(0xff << to);
        return (byte)((int)stream.Peek(at, 8) & ~hidden);
    }

    public static ValueList<byte> WithBits(ValueList<byte> input, BitStream stream, int start, int end, Extent own)
    {
        for (int at = start; at + 8 <= end && stream.Ok; at += 8) input.Add(ByteAt(stream, at, own));
        return input;
    }

    /// <summary>Adds the low bytes of a number, least significant first.</summary>
    public static ValueList<byte> WithNumber(ValueList<byte> input, ulong n, int bytes)
    {
        for (int i = 0; i < bytes; i++) input.Add((byte)(n >> (8 * i)));
        return input;
    }

    public static ulong Done(ValueList<byte> input, ulong hash)
    {
        Pool<byte>.GiveBack(input);
        return hash;
    }
}

/// <summary>A CRC of up to 64 bits, with the parameters that catalogues list.</summary>
internal sealed class Crc
{
    private readonly ulong[] table = new ulong[256];
    private readonly ulong first, xorOut;
    private readonly int unused; // the register of one that is not reflected is kept at the top of a word
    private readonly bool reflected;

    public Crc(int width, ulong poly, ulong first, bool reflected, ulong xorOut)
    {
        unused = reflected ? 0 : 64 - width;
        this.first = reflected ? Mirrored(first, width) : first << unused;
        this.reflected = reflected;
        this.xorOut = xorOut;
        poly = reflected ? Mirrored(poly, width) : poly << unused;
        for (int b = 0; b < 256; b++)
        {
            ulong n = (ulong)b << (reflected ? 0 : 56);
            for (int bit = 0; bit < 8; bit++) n = reflected ? (n >> 1) ^ (poly * (n & 1)) : (n << 1) ^ (poly * (n >> 63));
            table[b] = n;
        }
    }

    public ulong Of(ValueList<byte> input)
    {
        ulong n = first;
        foreach (byte b in input) n = Step(n, b);
        return HashInput.Done(input, (n >> unused) ^ xorOut);
    }

    // These continue a CRC-32 or a CRC-32C, whose sum of nothing is 0.

    public uint WithBits(uint sum, BitStream stream, int start, int end, Extent own)
    {
        for (int at = start; at + 8 <= end && stream.Ok; at += 8) sum = ~(uint)Step(~sum, HashInput.ByteAt(stream, at, own));
        return sum;
    }

    public uint WithNumber(uint sum, ulong n, int bytes)
    {
        for (int i = 0; i < bytes; i++) sum = ~(uint)Step(~sum, (byte)(n >> (8 * i)));
        return sum;
    }

    public uint WithBytes(uint sum, ValueList<byte> input)
    {
        foreach (byte b in input) sum = ~(uint)Step(~sum, b);
        return (uint)HashInput.Done(input, sum);
    }

    private ulong Step(ulong n, byte b) => reflected ? (n >> 8) ^ table[(byte)n ^ b] : (n << 8) ^ table[(n >> 56) ^ b];

    private static ulong Mirrored(ulong n, int width)
    {
        ulong result = 0;
        for (int bit = 0; bit < width; bit++) result = (result << 1) | ((n >> bit) & 1);
        return result;
    }
}

internal static class Hashes
{
    public static ValueList<byte> WithText(ValueList<byte> input, string text)
    {
        Text.Append(ref input, text);
        return input;
    }

    public static ulong ByteSum(ValueList<byte> input)
    {
        ulong sum = 0;
        foreach (byte b in input) sum += b;
        return HashInput.Done(input, sum);
    }

    public static ulong Fnv1a32(ValueList<byte> input)
    {
        uint hash = 2166136261;
        foreach (byte b in input) hash = (hash ^ b) * 16777619;
        return HashInput.Done(input, hash);
    }
}

internal static class Md5
{
    public static string Of(ValueList<byte> input)
    {
        using (MD5 md5 = MD5.Create())
        {
            string digest = Text.Of(md5.ComputeHash(input.Items ?? Array.Empty<byte>(), 0, input.Count));
            Pool<byte>.GiveBack(input);
            return digest;
        }
    }
}

internal static class Xxh32
{
    private const uint P1 = 2654435761, P2 = 2246822519, P3 = 3266489917, P4 = 668265263, P5 = 374761393;

    public static ulong Of(ValueList<byte> input)
    {
        uint a = unchecked(P1 + P2), b = P2, c = 0, d = unchecked(0 - P1);
        int at = 0;
        for (; at + 16 <= input.Count; at += 16)
        {
            a = Rotate(a + Word(input, at) * P2, 13) * P1;
            b = Rotate(b + Word(input, at + 4) * P2, 13) * P1;
            c = Rotate(c + Word(input, at + 8) * P2, 13) * P1;
            d = Rotate(d + Word(input, at + 12) * P2, 13) * P1;
        }
        uint hash = (at == 0 ? P5 : Rotate(a, 1) + Rotate(b, 7) + Rotate(c, 12) + Rotate(d, 18)) + (uint)input.Count;
        for (; at + 4 <= input.Count; at += 4) hash = Rotate(hash + Word(input, at) * P3, 17) * P4;
        for (; at < input.Count; at++) hash = Rotate(hash + input[at] * P5, 11) * P1;
        hash = (hash ^ (hash >> 15)) * P2;
        hash = (hash ^ (hash >> 13)) * P3;
        return HashInput.Done(input, hash ^ (hash >> 16));
    }

    private static uint Word(ValueList<byte> input, int at) => BinaryPrimitives.ReadUInt32LittleEndian(input.AsSpan().Slice(at));

    private static uint Rotate(uint n, int count) => (n << count) | (n >> (32 - count));
}

internal static class Xxh64
{
    private const ulong P1 = 11400714785074694791, P2 = 14029467366897019727, P3 = 1609587929392839161;
    private const ulong P4 = 9650029242287828579, P5 = 2870177450012600261;

    public static ulong Of(ValueList<byte> input)
    {
        ulong a = unchecked(P1 + P2), b = P2, c = 0, d = unchecked(0 - P1), hash = P5;
        int at = 0;
        for (; at + 32 <= input.Count; at += 32)
        {
            a = Mix(a, Word(input, at));
            b = Mix(b, Word(input, at + 8));
            c = Mix(c, Word(input, at + 16));
            d = Mix(d, Word(input, at + 24));
        }
        if (at > 0) hash = Merge(Merge(Merge(Merge(Rotate(a, 1) + Rotate(b, 7) + Rotate(c, 12) + Rotate(d, 18), a), b), c), d);
        hash += (ulong)input.Count;
        for (; at + 8 <= input.Count; at += 8) hash = Rotate(hash ^ Mix(0, Word(input, at)), 27) * P1 + P4;
        for (; at + 4 <= input.Count; at += 4)
        {
            hash = Rotate(hash ^ (BinaryPrimitives.ReadUInt32LittleEndian(input.AsSpan().Slice(at)) * P1), 23) * P2 + P3;
        }
        for (; at < input.Count; at++) hash = Rotate(hash ^ (input[at] * P5), 11) * P1;
        hash = (hash ^ (hash >> 33)) * P2;
        hash = (hash ^ (hash >> 29)) * P3;
        return HashInput.Done(input, hash ^ (hash >> 32));
    }

    private static ulong Word(ValueList<byte> input, int at) => BinaryPrimitives.ReadUInt64LittleEndian(input.AsSpan().Slice(at));

    private static ulong Mix(ulong lane, ulong next) => Rotate(lane + next * P2, 31) * P1;

    private static ulong Merge(ulong hash, ulong lane) => (hash ^ Mix(0, lane)) * P1 + P4;

    private static ulong Rotate(ulong n, int count) => (n << count) | (n >> (64 - count));
}
