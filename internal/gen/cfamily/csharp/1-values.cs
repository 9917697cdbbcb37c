/// <summary>
/// A list that keeps its items' storage when it shrinks, so that decoding into it again allocates nothing.
/// The default is empty. Assigning one shares its items, as assigning an array does.
/// </summary>
public struct ValueList<T> : IEnumerable<T>
{
    internal T[] Items;
    private int count;

    public int Count => count;

    public ref T this[int index]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if ((uint)index >= (uint)count) ThrowOutOfRange();
            return ref Items[index];
        }
    }

    /// <summary>Makes a list that shares an array's items.</summary>
    public static implicit operator ValueList<T>(T[] items) => new ValueList<T> { Items = items, count = items?.Length ?? 0 };

    public Span<T> AsSpan() => new Span<T>(Items, 0, count);

    public ArraySegment<T>.Enumerator GetEnumerator() => new ArraySegment<T>(Items ?? Array.Empty<T>(), 0, count).GetEnumerator();

    IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    public void Clear() => count = 0;

    public void Add(T item)
    {
        Resize(count + 1);
        Items[count - 1] = item;
    }

    public void RemoveAt(int index)
    {
        T removed = this[index];
        Array.Copy(Items, index + 1, Items, index, --count - index);
        Items[count] = removed; // so that no two places share storage
    }

    /// <summary>Changes the count. Items that come back into the list hold what they last held.</summary>
    public void Resize(int newCount)
    {
        int capacity = Items?.Length ?? 0;
        if ((uint)newCount > (uint)capacity) Array.Resize(ref Items, newCount < 0 ? newCount : Math.Max(newCount, 2 * capacity));
        count = newCount;
    }

    /// <summary>Makes it a shallow copy of another.</summary>
    public void CopyFrom(ValueList<T> other)
    {
        Resize(other.count);
        if (count > 0) Array.Copy(other.Items, Items, count);
    }

    internal ref T ItemOrZero(ulong index)
    {
        if (index < (ulong)count) return ref Items[index];
        return ref Zero<T>.Value;
    }

    internal void Reverse() => AsSpan().Reverse();

    internal void Swap(int a, int b)
    {
        T first = Items[a];
        Items[a] = Items[b];
        Items[b] = first;
    }

    private static void ThrowOutOfRange() => throw new IndexOutOfRangeException();
}

/// <summary>A value that may be absent. The default is absent.</summary>
public struct Optional<T>
{
    public T Value;
    public bool HasValue;

    public Optional(T value)
    {
        Value = value;
        HasValue = true;
    }

    public static implicit operator Optional<T>(T value) => new Optional<T>(value);
}

/// <summary>A value to copy from, which nothing writes to.</summary>
internal static class Zero<T>
{
    public static T Value;
}

/// <summary>A value on the heap. As a member, it may hold its owner's type again, and null stands for zero.</summary>
public class Box<T>
{
    public T Value;
}

internal static class Boxes
{
    public static ref T OrZero<T>(Box<T> box)
    {
        if (box != null) return ref box.Value;
        return ref Zero<T>.Value;
    }

    public static ref T Open<T>(ref Box<T> box)
    {
        if (box == null) box = new Box<T>();
        return ref box.Value;
    }

    public static Optional<T> Some<T>(T value) => new Optional<T>(value);

    public static Optional<T> AsOptional<T>(Box<T> box) => box == null ? default(Optional<T>) : new Optional<T>(box.Value);
}

/// <summary>The first <c>Bits</c> bits of <c>Bytes</c>. The rest are zero.</summary>
public struct Bitstring
{
    public int Bits;
    public ValueList<byte> Bytes;
}

/// <summary>Lists that a thread reuses from one message to the next.</summary>
internal static class Pool<T>
{
    [ThreadStatic] private static Stack<ValueList<T>> spare;

    /// <summary>Returns a list of so many zeros.</summary>
    public static ValueList<T> Take(int count = 0)
    {
        ValueList<T> list = spare?.Count > 0 ? spare.Pop() : default(ValueList<T>);
        list.Resize(count);
        list.AsSpan().Clear();
        return list;
    }

    public static void GiveBack(ValueList<T> list)
    {
        if (spare == null) spare = new Stack<ValueList<T>>();
        spare.Push(list);
    }
}

internal static class Lists
{
    public static bool Same<T>(ValueList<T> a, ValueList<T> b)
    {
        if (a.Count != b.Count) return false;
        for (int i = 0; i < a.Count; i++)
        {
            if (!EqualityComparer<T>.Default.Equals(a[i], b[i])) return false;
        }
        return true;
    }

    public static bool Same(Bitstring a, Bitstring b) => a.Bits == b.Bits && Same(a.Bytes, b.Bytes);
}
