package io.jrxe.tools.perftest;

import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.common.Timeouts;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** A peer that says the given bytes, whatever it is told, and then leaves. */
final class Script implements SideChannel {
    final ByteArrayOutputStream heard = new ByteArrayOutputStream();
    private final ByteBuffer lines;

    Script(byte[] lines) {
        this.lines = ByteBuffer.wrap(lines);
    }

    @Override
    public void write(byte[] message) {
        heard.writeBytes(message);
    }

    @Override
    public byte[] read(int length) {
        if (lines.remaining() < length) {
            throw Timeouts.departure(this);
        }
        byte[] message = new byte[length];
        lines.get(message);
        return message;
    }

    @Override
    public boolean hasInput() {
        return lines.hasRemaining();
    }

    @Override
    public boolean hasLeft() {
        return !lines.hasRemaining();
    }

    @Override
    public String name() {
        return "the script";
    }
}
