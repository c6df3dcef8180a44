package io.jrxe.uverbs.abi;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A C structure in a buffer, read and written by the names of its fields. Numbers are unsigned, in this host's order. */
public final class Struct {
    private final Layout layout;
    private final ByteBuffer bytes;

    /** A zeroed one. */
    public Struct(Layout layout) {
        this(layout, ByteBuffer.allocate(layout.size), 0);
    }

    public Struct(Layout layout, ByteBuffer buffer, int offset) {
        if (offset + layout.size > buffer.limit()) {
            throw Errno.ENOSPC.because("there is no room for the " + layout.size + " bytes of " + layout.name);
        }
        this.layout = layout;
        bytes = buffer.slice(offset, layout.size).order(ByteOrder.nativeOrder());
    }

    public boolean has(String name) {
        return layout.has(name);
    }

    public long get(String name) {
        Layout.Field field = layout.field(name);
        return switch (field.size()) {
            case 1 -> Byte.toUnsignedLong(bytes.get(field.offset()));
            case 2 -> Short.toUnsignedLong(bytes.getShort(field.offset()));
            case 4 -> Integer.toUnsignedLong(bytes.getInt(field.offset()));
            default -> bytes.getLong(field.offset());
        };
    }

    /** The low 32 bits. */
    public int getInt(String name) {
        return (int) get(name);
    }

    /** Fails with EINVAL if the field is out of range. */
    public int getInt(String name, int least, int most) {
        long value = get(name);
        if (value < least || value > most) {
            throw Errno.EINVAL.because(
                    name + " is " + Long.toUnsignedString(value) + ", not from " + least + " to " + most);
        }
        return (int) value;
    }

    public boolean isSet(String name) {
        return get(name) != 0;
    }

    /** The first bytes of a field. */
    public byte[] getBytes(String name, int length) {
        byte[] copy = new byte[length];
        bytes.get(layout.offset(name), copy);
        return copy;
    }

    public byte[] getBytes(String name) {
        return getBytes(name, layout.field(name).size());
    }

    public Struct nested(String name) {
        Layout.Field field = layout.field(name);
        return new Struct(requireNonNull(field.nested()), bytes, field.offset());
    }

    /** The same bytes as a smaller structure, as by a cast in C. */
    public Struct as(Layout other) {
        return new Struct(other, bytes, 0);
    }

    public Struct set(String name, long value) {
        Layout.Field field = layout.field(name);
        switch (field.size()) {
            case 1 -> bytes.put(field.offset(), (byte) value);
            case 2 -> bytes.putShort(field.offset(), (short) value);
            case 4 -> bytes.putInt(field.offset(), (int) value);
            default -> bytes.putLong(field.offset(), value);
        }
        return this;
    }

    public Struct set(String name, boolean value) {
        return set(name, value ? 1 : 0);
    }

    public Struct set(String name, byte[] value) {
        bytes.put(layout.offset(name), value);
        return this;
    }

    public ByteBuffer bytes() {
        return bytes.duplicate();
    }
}
