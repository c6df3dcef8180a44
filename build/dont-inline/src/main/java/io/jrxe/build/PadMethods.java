package io.jrxe.build;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Pads each {@code @DontInline} method of the classes in a folder, and takes its mark off so that it is padded once. It also widens the frame by which {@code Stacks} checks for room. */
public final class PadMethods {
    private static final String MARK = "Lio/jrxe/internal/DontInline;";

    /** HotSpot's {@code FreqInlineSize}: the longest method that it inlines, however hot. */
    private static final int LONGEST_INLINED = 325;

    private static final String WIDE_FRAME = "Lio/jrxe/internal/Stacks$WideFrame;";

    /** 16 KiB, on a JVM of 64 bits. */
    private static final int WIDE_FRAME_SLOTS = 2048;

    private PadMethods() {}

    public static void main(String[] arguments) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(arguments[0]))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".class")).toList()) {
                pad(file);
            }
        }
    }

    private static void pad(Path file) throws IOException {
        ClassNode type = new ClassNode();
        new ClassReader(Files.readAllBytes(file)).accept(type, 0);
        boolean changed = false;
        for (MethodNode method : type.methods) {
            if (method.invisibleAnnotations != null
                    && method.invisibleAnnotations.removeIf(annotation -> annotation.desc.equals(MARK))) {
                appendUnreachableCode(method);
                if (method.invisibleAnnotations.removeIf(annotation -> annotation.desc.equals(WIDE_FRAME))) {
                    method.maxLocals = WIDE_FRAME_SLOTS;
                }
                changed = true;
            }
        }
        if (changed) {
            ClassWriter writer = new ClassWriter(0);
            type.accept(writer);
            Files.write(file, writer.toByteArray());
        }
    }

    /** The verifier reads unreachable code too, so it has a frame of its own and ends in a throw. */
    private static void appendUnreachableCode(MethodNode method) {
        method.visitLabel(new Label());
        method.visitFrame(Opcodes.F_FULL, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
        for (int i = 0; i < LONGEST_INLINED; i++) {
            method.visitInsn(Opcodes.NOP);
        }
        method.visitInsn(Opcodes.ATHROW);
        method.maxStack = Math.max(1, method.maxStack);
    }
}
