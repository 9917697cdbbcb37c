    /// <summary>A reader for <c>pktool fuzz --exec 'mono harness.exe' --persistent</c>, with or without --reset.</summary>
    internal sealed class HARNESS
    {
        // STATE

        private void read(Wire.Reader r, string sender, Wire.Optional<uint> channel)
        {
            // READ
        }

        private static int Main()
        {
            string sender = global::System.Environment.GetEnvironmentVariable("PKTOOL_FROM") == "server" ? "server" : "client";
            var channel = default(Wire.Optional<uint>);
            channel.HasValue = uint.TryParse(global::System.Environment.GetEnvironmentVariable("PKTOOL_CHANNEL"), out channel.Value);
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
