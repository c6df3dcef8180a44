package io.jrxe.uverbs.file;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.channels.FileChannel;

/** A descriptor that another process has passed, as channels. The JDK has no call for that, so {@code java.io} must be open. */
public final class Descriptor implements Closeable {
    public final FileChannel reader;
    public final FileChannel writer;

    public Descriptor(int number) throws IOException {
        FileDescriptor descriptor = new FileDescriptor();
        try {
            Field field = FileDescriptor.class.getDeclaredField("fd");
            field.setAccessible(true);
            field.setInt(descriptor, number);
        } catch (ReflectiveOperationException e) {
            throw new IOException(e);
        }
        reader = new FileInputStream(descriptor).getChannel();
        writer = new FileOutputStream(descriptor).getChannel();
    }

    public static void close(io.netty.channel.unix.FileDescriptor descriptor) {
        closeQuietly(descriptor::close);
    }

    public static void closeQuietly(Closeable file) {
        try {
            file.close();
        } catch (IOException e) {
            // Linux frees the descriptor all the same.
        }
    }

    /** Either channel closes both. */
    @Override
    public void close() {
        closeQuietly(reader);
    }
}
