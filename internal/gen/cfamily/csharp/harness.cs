    /// <summary>
    /// A reader for <c>pktool fuzz --exec 'harness [client|server] [CHANNEL]' --persistent</c>, which may have --reset too.
    /// </summary>
    internal sealed class HARNESS
    {
        // STATE

        private void read(Wire.Reader r, string sender, Wire.Optional<uint> channel)
        {
            // READ
        }

        private static int Main(string[] args)
        {
            string sender = args.Length > 0 ? args[0] : "client";
            var channel = default(Wire.Optional<uint>);
            channel.HasValue = args.Length == 2 && uint.TryParse(args[1], out channel.Value);
            if ((args.Length > 1 && !channel.HasValue) || (sender != "client" && sender != "server"))
            {
                global::System.Console.Error.WriteLine("usage: harness [client|server] [CHANNEL]");
                return 2;
            }
            var input = new global::System.IO.BinaryReader(global::System.Console.OpenStandardInput());
            var output = global::System.Console.OpenStandardOutput();
            var state = new HARNESS();
            var r = new Wire.Reader();
            for (byte[] header; (header = input.ReadBytes(4)).Length == 4; output.Flush())
            {
                int size = header[0] | (header[1] << 8) | (header[2] << 16) | (header[3] << 24);
                if (size == -1)
                {
                    state = new HARNESS();
                    output.WriteByte(0);
                    continue;
                }
                byte[] payload = input.ReadBytes(size);
                if (payload.Length < size) return 2;
                r.Reset(payload);
                state.read(r, sender, channel);
                output.WriteByte(r.Finish() ? (byte)0 : (byte)1);
            }
            return 0;
        }
    }
