package transport

// udp takes each datagram for a message.
type udp struct{}

func newUDP(*pool) Connection { return udp{} }

func (udp) Packet(packet *Packet, fromServer bool, sink Sink) {
	sink.Message(Message{Payload: packet.Payload, FromServer: fromServer, Channel: noChannel, Missing: packet.Missing})
}

func (udp) Close(Sink) {}
