// Sends the sample protocol's messages to itself, and prints the bytes that the last thousand rounds allocated.

using System;
using Sample;

internal static class Program
{
    private static readonly Sample.Wire.Writer Writer = new Sample.Wire.Writer();
    private static readonly Sample.Wire.Reader Reader = new Sample.Wire.Reader();
    private static readonly Tables Sent = new Tables(), Received = new Tables();
    private static Update update, gotUpdate;
    private static Frame frame, gotFrame;
    private static Move move, gotMove;

    private static void Main()
    {
        Sent.Sent.Capacity = Received.Sent.Capacity = 8;
        update.World.Units.Resize(40);
        var label = new Component { Type = ComponentType.Label, Label = "crate" };
        update.Spawned.Add(new Sample.Wire.EntityPacket<Component> { Components = new[] { label, new Component() } });
        frame.Body.Join = new Join { Name = "Ann", Token = new byte[4] };
        frame.Body.Tree.Children.Resize(3);
        for (int i = 0; i < 1000; i++) Round(i);
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 1000; i < 2000; i++) Round(i);
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Console.Write($"{allocated} bytes for {gotUpdate.Seq} updates, {gotFrame.Body.Tag} and {gotMove.Id}");
    }

    private static void Round(int i)
    {
        update.Seq = (ushort)i;
        if (i > 0) update.Base = (ushort)(i - 1);
        for (int k = 0; k < 40; k++)
        {
            ref Unit unit = ref update.World.Units[k];
            unit.Id = (ushort)((k * 7 + i) % 50); // some come, some go, and the order changes
            unit.Moving = (i + k) % 3 == 0;
            unit.Facing.X = i;
            unit.Cargo.Resize((i + k) % 4);
        }
        Writer.Encode(ref update, Sent);
        Pass().Decode(ref gotUpdate, Received);

        frame.Body.Tag = i % 2 == 0 ? BodyTag.Ping : BodyTag.Tree;
        frame.More = true;
        frame.Note = "hi";
        Writer.Encode(ref frame);
        Pass().Decode(ref gotFrame);

        move.Id = (uint)i;
        Writer.Encode(ref move);
        Pass().Decode(ref gotMove);
    }

    // Gives what was written to the reader, once that has finished the message before.
    private static Sample.Wire.Reader Pass()
    {
        if (!Writer.Finish() || !Reader.Finish()) throw new InvalidOperationException($"{Writer.Error}{Reader.Error}");
        Reader.Reset(Writer.Bytes);
        Writer.Reset();
        return Reader;
    }
}
