// RakNet 4, without its encryption. A message's channel is its ordering channel, if it has one.

bits msb

protocol { transport Datagram }

struct Datagram {
    connected bool
    if !connected {
        offline Offline
    } else {
        is_ack bool
        if is_ack {
            has_rate bool
            _        u5
            if has_rate { rate f32 }
            acked [u16]Range
        } else {
            is_nak bool
            flags  u5   // for congestion control
            if is_nak {
                missing [u16]Range
            } else {
                // A resend has a new number, so this drops only what the network or the capture doubled.
                number u24le
                frames Frames @deliver(once: number)
            }
        }
    }
}

struct Range {
    single u8
    first  u24le
    if single == 0 { last u24le }
}

const Magic = hex"00ffff00fefefefefdfdfdfd12345678"

enum OfflineId u7 @open { ping = 1, open_request_1 = 5, open_reply_1, open_request_2, open_reply_2, pong = 0x1c }

struct Offline {
    id OfflineId
    if id == open_request_1 {   // a late copy of the second request may follow the first messages
        _magic bytes(16) = Magic
        restart
    }
    rest bytes(...)
}

enum Reliability u3 {
    unreliable, unreliable_sequenced, reliable, reliable_ordered, reliable_sequenced
    unreliable_receipt, reliable_receipt, reliable_ordered_receipt
}

func isSequenced(r) = r == Reliability.unreliable_sequenced || r == Reliability.reliable_sequenced
func isOrdered(r)   = r == Reliability.reliable_ordered || r == Reliability.reliable_ordered_receipt
func isReliable(r)  = r != Reliability.unreliable && r != Reliability.unreliable_sequenced && r != Reliability.unreliable_receipt

type Frames = [...]Frame

// Reliable messages are numbered across all channels, so that number has a layer of its own.
struct Frame {
    reliability Reliability
    is_split    bool
    _           u4
    bit_length  u16
    if isReliable(reliability) { reliable_index u24le }
    let _headers = (isSequenced(reliability) ? 7 : isOrdered(reliability) ? 4 : 0) + (is_split ? 10 : 0)
    piece sized<Piece(reliability, is_split)>(_headers + (bit_length + 7) / 8) @deliver(once: reliable_index, first: 0)
}

struct Piece(reliability, is_split) {
    if isSequenced(reliability) {
        // Sequenced messages borrow the index of the next ordered one, and count from 0 again after it.
        sequence_index u24le
        before_index   u24le
        channel        u8
        let _position u48 = before_index << 24 | sequence_index
    } else if isOrdered(reliability) {
        order_index u24le
        channel     u8
    }
    if is_split {
        split_count u32
        split_id    u16
        split_index u32
    }
    data bytes(...) @deliver(
        channel: channel, join: split_id, index: split_index, count: split_count,
        order: order_index, first: 0, newest: _position)
}
