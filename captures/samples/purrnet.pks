// The game in purrnet.pcap: one NetworkBehaviour with two RPCs.
import purrnet

protocol {
    port      5000
    transport litenetlib
    root      Message
}

// This build's type ids, from its PurrHashes resource.
const purrnet.RPCBatchId  = 200
const purrnet.RPCPacketId = 201

struct NetRenderer { goName purrnet.String }   // its renderer is [DontPack]

// An rpcId is the method's place among its class's RPCs.
struct Arguments(header) {
    switch header.rpcId {
    case 0:  renderer NetRenderer
    case 1:  position purrnet.Vector3
    default: unknown purrnet.Bytes
    }
}

// Module RPCs, static RPCs and other messages stay as bytes.
struct Message = message { message purrnet.MessageOf<Arguments, purrnet.Bytes, purrnet.Bytes, purrnet.Bytes> }
