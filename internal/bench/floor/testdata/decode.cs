// The same as decode.cpp.

using System;
using System.Diagnostics;
using Protocol;

internal static class Program
{
    private static readonly Protocol.Wire.Reader Reader = new Protocol.Wire.Reader();
    private static Snapshot snapshot;

    private static void Main(string[] args)
    {
        byte[] data = System.IO.File.ReadAllBytes(args[0]);
        while (Console.ReadLine() != null)
        {
            var watch = Stopwatch.StartNew();
            int entities = DecodeAll(data);
            Console.WriteLine($"{watch.Elapsed.Ticks * 100} {entities}");
        }
    }

    private static int DecodeAll(byte[] data)
    {
        int entities = 0;
        for (int at = 0, size; at < data.Length; at += 2 + size)
        {
            size = data[at] | (data[at + 1] << 8);
            Reader.Reset(new ReadOnlySpan<byte>(data, at + 2, size));
            Reader.Decode(ref snapshot);
            if (!Reader.Finish()) throw new FormatException(Reader.Error.ToString());
            entities += snapshot.Entities.Count;
        }
        return entities;
    }
}
