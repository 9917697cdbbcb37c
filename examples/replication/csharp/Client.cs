// Plays one match against the example's server through a bad network of its own making, and prints the world that it ends with.
// It needs Game.cs from `pktool gen csharp ../game/game.pks --package Game -o Game.cs`.

using System;
using System.Net;
using System.Net.Sockets;
using Game;

internal static class Client
{
    private const int Ticks = 300, MostTries = 200;
    private const double Loss = 0.2; // in each direction

    private static readonly Game.Wire.Writer Writer = new Game.Wire.Writer();
    private static readonly Game.Wire.Reader Reader = new Game.Wire.Reader();

    private static int Main(string[] args)
    {
        if (args.Length != 2 || !IPAddress.TryParse(args[0], out IPAddress address) || !ushort.TryParse(args[1], out ushort port))
        {
            Console.Error.WriteLine("usage: client IP PORT");
            return 2;
        }
        using (var socket = new Socket(address.AddressFamily, SocketType.Dgram, ProtocolType.Udp) { ReceiveTimeout = 1000 })
        {
            socket.Connect(address, port);
            return Play(socket);
        }
    }

    private static int Play(Socket socket)
    {
        var random = new Random(1);
        var tables = new Tables(); // the worlds that the server may send deltas against
        var datagram = new byte[2048];
        var input = new Input();
        var update = new Update();
        var world = new World();
        int lost = 0;
        for (int step = 1; world.Tick < Ticks; step++)
        {
            input.Tick = (ushort)Math.Min(step, Ticks);
            input.Steer = (sbyte)random.Next(-1, 2);
            if (random.NextDouble() < Loss)
            {
                lost++;
                continue;
            }
            int size = Exchange(socket, ref input, datagram);
            if (step > Ticks + MostTries || (size < 0 && !input.Ack.HasValue))
            {
                Console.Error.WriteLine("the server does not answer");
                return 1;
            }
            if (size < 0 || random.NextDouble() < Loss)
            {
                lost++;
                continue;
            }
            Reader.Reset(datagram.AsSpan(0, size));
            Reader.Decode(ref update, tables);
            if (!Reader.Finish())
            {
                Console.Error.WriteLine(Reader.Error);
            }
            else if (update.World.Tick >= world.Tick)
            {
                Codec.Copy(ref world, ref update.World);
                input.Ack = update.Seq;
            }
        }
        input.Leave = true;
        Send(socket, ref input);
        Print(ref world);
        Console.Error.WriteLine($"{lost} packets lost");
        return 0;
    }

    private static void Send(Socket socket, ref Input input)
    {
        Writer.Reset();
        Writer.Encode(ref input);
        if (!Writer.Finish()) throw new InvalidOperationException(Writer.Error.ToString());
        socket.Send(Writer.Bytes.Array, Writer.Bytes.Offset, Writer.Bytes.Count, SocketFlags.None);
    }

    // Returns the size of the answer, or -1 if none comes.
    private static int Exchange(Socket socket, ref Input input, byte[] answer)
    {
        try
        {
            Send(socket, ref input);
            return socket.Receive(answer);
        }
        catch (SocketException)
        {
            return -1;
        }
    }

    private static void Print(ref World world)
    {
        Console.Write($"tick {world.Tick}\n");
        foreach (Entity e in world.Entities)
        {
            string kind = e.Kind.ToString().ToLowerInvariant();
            Console.Write(FormattableString.Invariant($"{e.Id} {kind} at {e.X},{e.Y} speed {e.Vx},{e.Vy} health {e.Health}\n"));
        }
    }
}
