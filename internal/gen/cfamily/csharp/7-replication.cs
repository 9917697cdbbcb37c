/// <summary>
/// Remembers values from one message to the next. When it is full, the entry that was stored longest ago makes way,
/// and the new one reuses its storage.
/// </summary>
public sealed class Table<TKey, TValue>
{
    private readonly Aged<TValue> entries = new Aged<TValue>();
    private readonly Aged<bool> lost = new Aged<bool>();
    private readonly List<TKey> claimed = new List<TKey>(), found = new List<TKey>();

    public int Capacity = 1024;

    /// <summary>Returns the value under a key, or null. It is valid until the table changes.</summary>
    public Box<TValue> Get(TKey key) => entries.Get(key);

    /// <summary>
    /// Reports whether a key has no value because its entry made way, or because a message that claimed it failed.
    /// </summary>
    public bool IsLost(TKey key) => lost.Get(key) != null;

    /// <summary>Makes a key the newest, and returns its value for the caller to overwrite.</summary>
    public ref TValue Put(TKey key)
    {
        lost.Remove(key);
        if (entries.IsFullWithout(key, Capacity)) Lose(entries.ByAge.First.Value.Key);
        return ref entries.Put(key).Value;
    }

    public void Remove(TKey key)
    {
        entries.Remove(key);
        lost.Remove(key);
    }

    /// <summary>Notes that the current message changes an entry, or will if it gets that far.</summary>
    internal void Claim(TKey key) => claimed.Add(key);

    internal void ClaimWhere(TKey first, Func<TKey, TKey, bool> beginAlike) => FindKeys(first, beginAlike, claimed);

    internal void RemoveWhere(TKey first, Func<TKey, TKey, bool> beginAlike)
    {
        FindKeys(first, beginAlike, found);
        foreach (TKey key in found) Remove(key);
        found.Clear();
    }

    /// <summary>If the message failed, what it claimed is lost, so that no later delta uses a stale baseline.</summary>
    internal void EndMessage(bool good)
    {
        for (int i = 0; !good && i < claimed.Count; i++) Lose(claimed[i]);
        claimed.Clear();
    }

    private void Lose(TKey key)
    {
        entries.Remove(key);
        if (lost.IsFullWithout(key, Capacity)) lost.Remove(lost.ByAge.First.Value.Key);
        lost.Put(key);
    }

    private void FindKeys(TKey first, Func<TKey, TKey, bool> beginAlike, List<TKey> keys)
    {
        foreach (var entry in lost.ByAge)
        {
            if (beginAlike(entry.Key, first)) keys.Add(entry.Key);
        }
        foreach (var entry in entries.ByAge)
        {
            if (beginAlike(entry.Key, first)) keys.Add(entry.Key);
        }
    }

    private sealed class Aged<T>
    {
        public sealed class Entry : Box<T>
        {
            public TKey Key;
        }

        public readonly LinkedList<Entry> ByAge = new LinkedList<Entry>();
        private readonly Dictionary<TKey, LinkedListNode<Entry>> byKey = new Dictionary<TKey, LinkedListNode<Entry>>();
        private readonly Stack<LinkedListNode<Entry>> spare = new Stack<LinkedListNode<Entry>>();

        public Entry Get(TKey key) => byKey.TryGetValue(key, out var node) ? node.Value : null;

        public bool IsFullWithout(TKey key, int most) => byKey.Count >= Math.Max(most, 1) && !byKey.ContainsKey(key);

        public Entry Put(TKey key)
        {
            Remove(key);
            LinkedListNode<Entry> node = spare.Count > 0 ? spare.Pop() : new LinkedListNode<Entry>(new Entry());
            node.Value.Key = key;
            byKey.Add(key, node);
            ByAge.AddLast(node);
            return node.Value;
        }

        public void Remove(TKey key)
        {
            if (!byKey.TryGetValue(key, out var node)) return;
            byKey.Remove(key);
            ByAge.Remove(node);
            spare.Push(node);
        }
    }
}

/// <summary>
/// The functions of a type. Without Equal, values are compared by writing them.
/// Without the last two, a change is the whole value.
/// </summary>
internal sealed class Functions<T>
{
    public delegate void Writing(Writer w, ref T v);
    public delegate void Reading(Reader r, ref T v);
    public delegate bool Comparing(ref T v, ref T other);
    public delegate void WritingChange(Writer w, ref T v, ref T baseline);

    public readonly Writing Encode;
    public readonly Reading Decode, ReadChange;
    private readonly Comparing equal;
    private readonly WritingChange writeChange;

    public Functions(Writing encode, Reading decode,
        Comparing equal = null, WritingChange writeChange = null, Reading readChange = null)
    {
        Encode = encode;
        Decode = decode;
        ReadChange = readChange ?? decode;
        this.equal = equal;
        this.writeChange = writeChange;
    }

    public bool Same(ref T a, ref T b)
    {
        if (equal != null) return equal(ref a, ref b);
        Comparison both = Comparison.Begin();
        Encode(both.First, ref a);
        Encode(both.Second, ref b);
        return both.End();
    }

    public void WriteChange(Writer w, ref T v, ref T baseline)
    {
        if (writeChange != null) writeChange(w, ref v, ref baseline);
        else Encode(w, ref v);
    }
}

/// <summary>
/// A count of which small ones are short: with count + 1 = 2^k + rest, k zeros, a one, and the rest in k bits.
/// </summary>
internal static class Gamma
{
    public static void Write(Writer w, int count)
    {
        int k = Numbers.BitLength((ulong)count + 1) - 1;
        w.Zeros(k);
        w.Flag(true);
        w.Bits(((ulong)count + 1) & Numbers.LowBits(k), k);
    }

    public static long Read(Reader r)
    {
        int at = r.Position, k = 0;
        while (k <= 32 && !r.Flag() && r.Ok) k++;
        ulong count = Numbers.LowBits(k) + (k <= 32 ? r.Bits(k) : 0);
        if (count >> 32 != 0) r.Fail(ErrorKind.Range, at, "the count does not fit in 32 bits");
        return r.Ok ? (long)count : 0;
    }
}

/// <summary>Sends the change of a list as edits that match each item with the baseline's at the same index.</summary>
internal sealed class ListEditor<T>
{
    private readonly Functions<T> item;
    private readonly int leastItemBits;
    private readonly Predicate<int> holds; // null if the list may have any length

    public ListEditor(Functions<T> item, int leastItemBits, Predicate<int> holds)
    {
        this.item = item;
        this.leastItemBits = leastItemBits;
        this.holds = holds;
    }

    public void WriteChange(Writer w, ValueList<T> items, ValueList<T> baseline)
    {
        if (!MayWrite(w, items.Count)) return;
        int shared = Math.Min(items.Count, baseline.Count);
        ValueList<int> successors = Pool<int>.Take(baseline.Count);
        for (int old = 0; old < baseline.Count; old++) successors[old] = old < shared ? old : -1;
        WriteEdits(w, items, baseline, successors);
        Pool<int>.GiveBack(successors);
        Gamma.Write(w, items.Count - shared);
        for (int i = shared; i < items.Count; i++) WriteAdded(w, items, i);
    }

    public void ReadChange(Reader r, ref ValueList<T> items)
    {
        int begin = r.Position;
        items.Resize(ReadEdits(r, items));
        r.CountItems(items.Count); // or a run of deltas could grow a list without end
        long added = Gamma.Read(r);
        if (!r.Need((ulong)added, leastItemBits) || !r.CountItems(added)) return;
        using (r.Descend())
        {
            // The list grows as items arrive, so a false count costs nothing.
            for (int i = items.Count; added > 0 && r.Ok; i++, added--)
            {
                items.Resize(i + 1);
                item.Decode(r, ref items[i]);
                r.Failed("[]", i);
            }
        }
        if (holds != null && !holds(items.Count))
        {
            r.Fail(ErrorKind.Range, begin, "has ", items.Count, " items, which the list cannot hold");
        }
    }

    public bool MayWrite(Writer w, int count)
    {
        if (holds != null && !holds(count)) w.Reject("has ", count, " items, which the list cannot hold");
        return w.Ok;
    }

    public void WriteAdded(Writer w, ValueList<T> items, int index)
    {
        if (!w.Ok) return;
        item.Encode(w, ref items[index]);
        w.Failed("[]", index);
    }

    /// <summary>
    /// Walks the baseline. Its items' successors are the indexes that they have now, or -1 if they were removed.
    /// </summary>
    public void WriteEdits(Writer w, ValueList<T> items, ValueList<T> baseline, ValueList<int> successors)
    {
        int kept = 0;
        w.CountItems(items.Count);
        for (int old = 0; old < baseline.Count && w.Ok; old++)
        {
            int i = successors[old];
            if (i >= 0 && item.Same(ref items[i], ref baseline[old]))
            {
                kept++;
                continue;
            }
            Gamma.Write(w, kept);
            kept = 0;
            if (w.Flag(i < 0) || !w.Ok) continue;
            item.WriteChange(w, ref items[i], ref baseline[old]);
            w.Failed("[]", i);
        }
        Gamma.Write(w, kept);
    }

    // Moves the items that stay to the front, and returns how many they are. They swap, so that no two places share storage.
    private int ReadEdits(Reader r, ValueList<T> items)
    {
        int count = 0, old = 0;
        while (r.Ok)
        {
            int at = r.Position, rest = items.Count - old;
            long kept = Gamma.Read(r);
            if (kept > rest) r.Fail(ErrorKind.Range, at, "the edit keeps ", kept, " items, and the baseline has ", rest, " left");
            for (; kept > 0 && r.Ok; kept--) items.Swap(count++, old++);
            if (old == items.Count) break;
            if (!r.Flag() && r.Ok)
            {
                item.ReadChange(r, ref items[old]);
                r.Failed("[]", count);
                items.Swap(count++, old);
            }
            old++;
        }
        return count;
    }
}

/// <summary>Sends the change of a list as edits that match items by key, and then their order if that has changed.</summary>
internal sealed class KeyedEditor<T, TKey>
{
    public delegate TKey KeyOf(ref T item);

    private readonly ListEditor<T> list;
    private readonly KeyOf keyOf;
    private readonly Func<TKey, ulong> hashOf;

    // A sender does not know it, and so cannot choose keys that collide.
    private readonly ulong seed = ((ulong)Guid.NewGuid().GetHashCode() * 0x9e3779b97f4a7c15) | 1;

    public KeyedEditor(ListEditor<T> list, KeyOf keyOf, Func<TKey, ulong> hashOf)
    {
        this.list = list;
        this.keyOf = keyOf;
        this.hashOf = hashOf;
    }

    public void WriteChange(Writer w, ValueList<T> items, ValueList<T> baseline)
    {
        if (!list.MayWrite(w, items.Count)) return;
        ValueList<int> index = IndexOfKeys(w, items, ErrorKind.Value), successors = Pool<int>.Take(baseline.Count);
        ValueList<int> places = Pool<int>.Take(items.Count); // where each item stands before reordering, counted from 1
        int placed = 0;
        for (int old = 0; old < baseline.Count; old++)
        {
            int i = index[Slot(index, items, keyOf(ref baseline[old]))] - 1;
            successors[old] = i >= 0 && places[i] == 0 ? i : -1;
            if (successors[old] >= 0) places[i] = ++placed;
        }
        list.WriteEdits(w, items, baseline, successors);
        Gamma.Write(w, items.Count - placed);
        for (int i = 0; i < items.Count; i++)
        {
            if (places[i] != 0) continue;
            places[i] = ++placed;
            list.WriteAdded(w, items, i);
        }
        WriteOrder(w, places);
        Pool<int>.GiveBack(places);
        Pool<int>.GiveBack(successors);
        Pool<int>.GiveBack(index);
    }

    public void ReadChange(Reader r, ref ValueList<T> items)
    {
        list.ReadChange(r, ref items);
        if (r.Ok) Pool<int>.GiveBack(IndexOfKeys(r, items, ErrorKind.Range));
        if (!r.Flag()) return;
        ValueList<int> targets = Pool<int>.Take(items.Count); // where each item goes, counted from 1
        for (int placed = 0; placed < items.Count && r.Ok;)
        {
            int at = r.Position;
            long first = Gamma.Read(r), last = first + Gamma.Read(r);
            for (long i = first; i <= last && r.Ok; i++)
            {
                if (i < items.Count && targets[(int)i] == 0) targets[(int)i] = ++placed;
                else r.Fail(ErrorKind.Range, at, "the new order names an item twice, or one that is not there");
            }
        }
        for (int i = 0; i < items.Count && r.Ok; i++)
        {
            for (int to = targets[i] - 1; to != i; to = targets[i] - 1)
            {
                items.Swap(i, to);
                targets.Swap(i, to);
            }
        }
        Pool<int>.GiveBack(targets);
    }

    private static void WriteOrder(Writer w, ValueList<int> places)
    {
        bool moved = false;
        for (int i = 0; i < places.Count; i++) moved |= places[i] != i + 1;
        if (!w.Flag(moved)) return;
        for (int first = 0, end = 1; first < places.Count; first = end++)
        {
            while (end < places.Count && places[end] == places[end - 1] + 1) end++;
            Gamma.Write(w, places[first] - 1);
            Gamma.Write(w, end - first - 1);
        }
    }

    // Returns a hash table of the items' indexes, counted from 1, and fails at the first item whose key is repeated.
    private ValueList<int> IndexOfKeys(BitStream stream, ValueList<T> items, ErrorKind kind)
    {
        ValueList<int> index = Pool<int>.Take(2 << Numbers.BitLength((ulong)items.Count));
        for (int i = 0; i < items.Count && stream.Ok; i++)
        {
            int slot = Slot(index, items, keyOf(ref items[i]));
            if (index[slot] != 0) stream.Fail(kind, stream.Position, "the key is repeated");
            stream.Failed("[]", i);
            index[slot] = i + 1;
        }
        return index;
    }

    private int Slot(ValueList<int> index, ValueList<T> items, TKey key)
    {
        int slot = (int)((((hashOf(key) * seed) >> 32) * (ulong)index.Count) >> 32);
        while (index[slot] != 0 && !EqualityComparer<TKey>.Default.Equals(keyOf(ref items[index[slot] - 1]), key))
        {
            slot = (slot + 1) & (index.Count - 1);
        }
        return slot;
    }
}

/// <summary>A component that the schema does not have. It is written back after the others.</summary>
public struct UnknownComponent
{
    /// <summary>In entity(names).</summary>
    public string Name;

    /// <summary>In entity(ids).</summary>
    public ulong Number;

    public ValueList<byte> Bytes;
}

public struct EntityPacket<TComponent>
{
    public ulong StaticId, Id;
    public ValueList<TComponent> Components;
    public ValueList<UnknownComponent> Unknown;
}

/// <summary>How an entity packet names its components, with the number that it has on the wire.</summary>
internal enum Tagging { ByNumber = 1, ByName = 2 }

internal sealed class ComponentInfo
{
    public readonly string Name;
    public readonly ValueList<byte> NameBytes;
    public readonly ulong Number;
    public readonly int ByteSpan; // its fixed size, or -1

    public ComponentInfo(string name, ulong number, int byteSpan)
    {
        Name = name;
        NameBytes = Text.BytesOf(name);
        Number = number;
        ByteSpan = byteSpan;
    }

    public bool HasLength(Tagging tagging) => tagging == Tagging.ByName || ByteSpan < 0;
}

/// <summary>Reads, writes and copies entity packets. A component's type is its index in Infos.</summary>
internal sealed class Registry<T>
{
    public delegate int GettingType(ref T component);
    public delegate void SettingType(ref T component, int type);
    public delegate void Copying(ref T to, ref T from);

    public ComponentInfo[] Infos;
    public Functions<T> Functions;
    public GettingType TypeOf;
    public SettingType SetType;
    public Copying CopyComponent;

    public void Write(Writer w, ref EntityPacket<T> packet, Tagging tagging)
    {
        w.Bits((ulong)tagging, 8);
        w.Varint(packet.StaticId);
        w.Varint(packet.Id);
        w.Varint((ulong)(packet.Components.Count + packet.Unknown.Count));
        w.CountItems(packet.Components.Count + packet.Unknown.Count);
        using (w.Descend())
        {
            ValueList<bool> seen = Pool<bool>.Take(Infos.Length);
            for (int i = 0; i < packet.Components.Count && w.Ok; i++) WriteComponent(w, ref packet.Components[i], tagging, seen);
            Pool<bool>.GiveBack(seen);
        }
        HashSet<object> tags = null;
        for (int i = 0; i < packet.Unknown.Count; i++)
        {
            UnknownComponent unknown = packet.Unknown[i];
            using (var name = new Text.Utf8(unknown.Name))
            {
                bool known = Find(name.Bytes, unknown.Number, tagging) >= 0;
                if (known || IsRepeated(packet.Unknown, i, tagging, ref tags))
                {
                    w.Reject("an unknown component is known or repeated");
                }
                if (tagging == Tagging.ByNumber && unknown.Number >> 63 != 0)
                {
                    w.Reject(unknown.Number, " is outside the numbers of components, which are below 2^63");
                }
                WriteTag(w, name.Bytes, unknown.Number, tagging, true);
            }
            w.Varint((ulong)unknown.Bytes.Count);
            w.Write(unknown.Bytes);
        }
    }

    public void Read(Reader r, ref EntityPacket<T> packet, Tagging tagging)
    {
        int at = r.Position;
        if (r.Bits(8) != (ulong)tagging)
        {
            r.Fail(ErrorKind.Constant, at, "the packet is no ", tagging == Tagging.ByName ? "entity(names)" : "entity(ids)");
        }
        if (!r.Ok) return;
        packet.StaticId = r.Varint();
        if (r.Failed("static")) return;
        packet.Id = r.Varint();
        if (r.Failed("id")) return;
        using (r.Descend())
        {
            if (!r.Ok) return;
            ReadComponents(r, ref packet, tagging);
            r.Failed("components");
        }
    }

    public bool Same(ref EntityPacket<T> a, ref EntityPacket<T> b)
    {
        bool same = a.StaticId == b.StaticId && a.Id == b.Id;
        same &= a.Components.Count == b.Components.Count && a.Unknown.Count == b.Unknown.Count;
        for (int i = 0; same && i < a.Components.Count; i++)
        {
            same = TypeOf(ref a.Components[i]) == TypeOf(ref b.Components[i]) &&
                Functions.Same(ref a.Components[i], ref b.Components[i]);
        }
        for (int i = 0; same && i < a.Unknown.Count; i++)
        {
            UnknownComponent x = a.Unknown[i], y = b.Unknown[i];
            same = Text.Same(x.Name, y.Name) && x.Number == y.Number && Lists.Same(x.Bytes, y.Bytes);
        }
        return same;
    }

    public void Copy(ref EntityPacket<T> to, ref EntityPacket<T> from)
    {
        to.StaticId = from.StaticId;
        to.Id = from.Id;
        to.Components.Resize(from.Components.Count);
        for (int i = 0; i < to.Components.Count; i++) CopyComponent(ref to.Components[i], ref from.Components[i]);
        to.Unknown.Resize(from.Unknown.Count);
        for (int i = 0; i < to.Unknown.Count; i++)
        {
            to.Unknown[i].Name = from.Unknown[i].Name;
            to.Unknown[i].Number = from.Unknown[i].Number;
            to.Unknown[i].Bytes.CopyFrom(from.Unknown[i].Bytes);
        }
    }

    private int Find(ValueList<byte> name, ulong number, Tagging tagging)
    {
        for (int i = 0; i < Infos.Length; i++)
        {
            if (tagging == Tagging.ByName ? Lists.Same(name, Infos[i].NameBytes) : number == Infos[i].Number) return i;
        }
        return -1;
    }

    // Is asked of each unknown component in turn. The first few are compared with each other, and the rest go in a set.
    private static bool IsRepeated(ValueList<UnknownComponent> unknown, int index, Tagging tagging, ref HashSet<object> tags)
    {
        const int few = 32;
        string name = unknown[index].Name ?? "";
        ulong number = unknown[index].Number;
        for (int i = 0; i < Math.Min(index, few); i++)
        {
            if (tagging == Tagging.ByName ? Text.Same(name, unknown[i].Name) : number == unknown[i].Number) return true;
        }
        if (index < few) return false;
        if (tags == null) tags = new HashSet<object>();
        return !tags.Add(tagging == Tagging.ByName ? name : number.ToString());
    }

    private static void WriteTag(Writer w, ValueList<byte> name, ulong number, Tagging tagging, bool hasLength)
    {
        w.Varint(tagging == Tagging.ByName ? (ulong)name.Count : (number << 1) | (hasLength ? 0UL : 1));
        if (tagging == Tagging.ByName) w.Write(name);
    }

    private void WriteComponent(Writer w, ref T component, Tagging tagging, ValueList<bool> seen)
    {
        int type = TypeOf(ref component);
        if ((uint)type >= Infos.Length) w.Reject(type, " is no type of component");
        if (!w.Ok) return;
        if (seen[type]) w.Reject("the component is repeated");
        seen[type] = true;
        ComponentInfo info = Infos[type];
        WriteTag(w, info.NameBytes, info.Number, tagging, info.HasLength(tagging));
        if (w.BeginAside())
        {
            Functions.Encode(w, ref component);
            w.EndAside();
        }
        if (info.ByteSpan >= 0 && w.AsideBytes.Count != info.ByteSpan)
        {
            w.Reject("the value takes ", w.AsideBytes.Count, " bytes, and its bytespan is ", info.ByteSpan);
        }
        if (info.HasLength(tagging)) w.Varint((ulong)w.AsideBytes.Count);
        w.Write(w.AsideBytes);
        w.Failed(info.Name);
        w.Failed("components");
    }

    private void ReadComponents(Reader r, ref EntityPacket<T> packet, Tagging tagging)
    {
        packet.Components.Clear();
        packet.Unknown.Clear();
        ValueList<bool> seen = Pool<bool>.Take(Infos.Length);
        ValueList<byte> name = Pool<byte>.Take();
        HashSet<object> tags = null;
        ulong count = r.Varint();
        for (r.Need(count, 8), r.CountItems((long)count); count > 0 && r.Ok; count--)
        {
            int at = r.Position;
            ulong first = r.Varint(), number = tagging == Tagging.ByName ? 0 : first / 2;
            bool hasLength = tagging == Tagging.ByName || first % 2 == 0;
            if (tagging == Tagging.ByName) r.Read(ref name, first);
            int type = Find(name, number, tagging);
            if (type >= 0)
            {
                if (seen[type]) r.Fail(ErrorKind.Range, r.Position, "a component is repeated");
                seen[type] = true;
                ReadComponent(r, ref packet.Components, type, tagging, hasLength, at);
                continue;
            }
            int last = packet.Unknown.Count;
            packet.Unknown.Resize(last + 1);
            packet.Unknown[last].Name = Text.Of(name);
            packet.Unknown[last].Number = number;
            if (IsRepeated(packet.Unknown, last, tagging, ref tags))
            {
                r.Fail(ErrorKind.Range, r.Position, "a component is repeated");
            }
            if (!hasLength) r.Fail(ErrorKind.Range, at, "component ", number, " is unknown, and has no length to skip it by");
            r.Read(ref packet.Unknown[last].Bytes, r.Varint());
        }
        Pool<byte>.GiveBack(name);
        Pool<bool>.GiveBack(seen);
    }

    private void ReadComponent(Reader r, ref ValueList<T> components, int type, Tagging tagging, bool hasLength, int tagAt)
    {
        ComponentInfo info = Infos[type];
        if (hasLength != info.HasLength(tagging))
        {
            r.Fail(ErrorKind.Range, tagAt, "only one of the packet and the schema gives ", info.Name, " a bytespan");
        }
        if (!r.Ok) return;
        int at = r.Position;
        ulong size = hasLength ? r.Varint() : (ulong)info.ByteSpan;
        if (info.ByteSpan >= 0 && size != (ulong)info.ByteSpan)
        {
            r.Fail(ErrorKind.Range, at, "the component has ", size, " bytes, and its bytespan is ", info.ByteSpan);
        }
        BitOrder order = r.Order;
        if (r.EnterRegion(r.Span(size, 8), false))
        {
            components.Resize(components.Count + 1);
            SetType(ref components[components.Count - 1], type);
            Functions.Decode(r, ref components[components.Count - 1]);
            r.LeaveRegion();
        }
        r.Begin(order);
        r.Failed(info.Name);
    }
}
