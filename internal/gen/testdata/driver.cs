// The C# side of package agree. The test adds a Visit for each record, and the drivers.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

// Fills values from a request, or adds them to an answer.
public sealed class Visitor
{
    public List<ulong> Words = new List<ulong>();
    public bool Fills;
    private int next;

    public ulong Word(ulong has = 0)
    {
        if (Fills) return Words[next++];
        Words.Add(has);
        return has;
    }

    public int Count(int has) => (int)Word((ulong)has);

    public void Number(ref bool v) => v = Word(v ? 1UL : 0) != 0;

    public void Number(ref float v) => v = BitConverter.Int32BitsToSingle((int)Word((uint)BitConverter.SingleToInt32Bits(v)));

    public void Number(ref double v) => v = BitConverter.Int64BitsToDouble((long)Word((ulong)BitConverter.DoubleToInt64Bits(v)));

    public void Text(ref string text)
    {
        char[] units = (text ?? "").ToCharArray();
        Array.Resize(ref units, Count(units.Length));
        string visited = new string(units.Select(unit => (char)Word(unit)).ToArray());
        if (Fills && visited != "") text = visited; // so that null is tried as the empty string
    }

    public byte[] Bytes(byte[] bytes = null)
    {
        Array.Resize(ref bytes, Count(bytes?.Length ?? 0));
        return bytes.Select(b => (byte)Word(b)).ToArray();
    }

    public void Variant(ref object v)
    {
        ulong n = Word((ulong?)v ?? 0);
        v = n == 0 ? null : (object)n;
    }

    public void Variants(ref object[] run)
    {
        object[] items = run;
        Array.Resize(ref items, Count(run?.Length ?? 0));
        for (int i = 0; i < items.Length; i++) Variant(ref items[i]);
        run = Word(run == null ? 0UL : 1) == 0 ? null : items;
    }

    public void Refuse(int kind, int bit, string path, string message)
    {
        Words = new List<ulong> { (ulong)kind + 1, (ulong)bit };
        Bytes(System.Text.Encoding.UTF8.GetBytes(path));
        Bytes(System.Text.Encoding.UTF8.GetBytes(message));
    }
}

public abstract class Driver
{
    protected abstract void Decode(byte[] payload, object[] variants, Visitor answer);

    protected abstract void Encode(Visitor given, Visitor answer);

    protected abstract void Forget(bool sent);

    private static void Main()
    {
        var input = new BinaryReader(new BufferedStream(Console.OpenStandardInput()));
        var output = new BinaryWriter(new BufferedStream(Console.OpenStandardOutput()));
        for (byte[] count; (count = input.ReadBytes(8)).Length == 8; output.Flush())
        {
            Visitor request = new Visitor { Fills = true }, answer = new Visitor();
            while (request.Words.Count < BitConverter.ToInt64(count, 0)) request.Words.Add(input.ReadUInt64());
            Drivers.All[request.Word()].Answer(request, answer);
            output.Write((ulong)answer.Words.Count);
            answer.Words.ForEach(output.Write);
        }
    }

    private void Answer(Visitor request, Visitor answer)
    {
        ulong order = request.Word();
        answer.Word(0);
        if (order == 0) Decode(request.Bytes(), request.Words.Take(request.Count(0)).Select(_ => (object)request.Word()).ToArray(), answer);
        else if (order == 1) Encode(request, answer);
        else Forget(order == 2);
    }
}
