// The game in unity.pcap: a player with six NetworkVariables and three RPCs, and four props that only move.
import unity

protocol {
    transport utp
    port      7777
    root      unity.Batch<Args, Variables>
}

struct Health { MaxHealth u32; CurrentHealth i32 }

// The arguments of each RPC, by the hash of its signature.
struct Args(method) {
    switch method {
    case 0xb3f162e1: direction unity.Vector3; weapon unity.PackedI32
    case 0x10d2b86c: text unity.NotNull<unity.String>
    case 0xf849e2cd: health Health
    default:         data unity.Unknown
    }
}

// The NetworkVariables of each prefab. The numbers are the behaviour's index, and the variable's within it.
struct Variables(prefab, c) {
    switch prefab {
    case 0x1111aaaa:
        Score unity.Var<unity.PackedI32>(c, 0, 0)
        Hp    unity.Var<Health>(c, 0, 1)
        Nick  unity.Var<unity.FixedString>(c, 0, 2)
        Inv   unity.Var<unity.List<unity.PackedI32>>(c, 0, 3)
        Buffs unity.Var<unity.NetworkList<unity.PackedI32>>(c, 0, 4)
        Aim   unity.Var<f32>(c, 0, 5)
    case 0x2222bbbb, 0x3333cccc, 0x4444dddd, 0x5555eeee:
    default:
        data unity.Unknown
    }
}
