// What a client sends to the server of a small turn-based strategy game. match.c reads it.
protocol { root Message }

enum Team u8 { red, blue }
enum Kind u8 { worker, soldier, transport }
enum Item u8 { wood, stone, iron, gold }

type UnitId = u16   // chosen by the client, which shows a unit before the server has answered

struct Point { x u16; y u16; check x < 1024 && y < 1024 }

struct Join {
    team Team
    name string(u8)
    check len(name) >= 1 && len(name) <= 16
}

struct Spawn { unit UnitId; kind Kind; at Point }

union Action u8 { move Point; attack UnitId; hold }

struct Order {
    unit   UnitId
    action Action
    queued bool   // after the unit's other orders, and not in place of them
    align
}

struct Board { unit UnitId; carrier UnitId }

struct Goods {
    item  Item
    count u8
    check count >= 1 && count <= 99
}

// A part of the player's banner. Parts come in any order.
struct Fragment {
    index u8
    total u8
    check index < total && total <= 16
    data bytes(u8)
    check len(data) >= 1 && len(data) <= 64
}

union Body u8 {
    join     Join
    leave
    spawn    Spawn
    despawn  UnitId
    order    Order
    board    Board
    unload   UnitId
    buy      Goods
    drop     Goods
    offer    Goods
    confirm
    cancel
    fragment Fragment
    end_turn
}

struct Message {
    seq  u16
    body Body
}
