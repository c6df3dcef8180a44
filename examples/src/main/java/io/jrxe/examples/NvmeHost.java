package io.jrxe.examples;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;

/**
 * A small NVMe over Fabrics host. It <em>overwrites</em> one block of a target's namespace 1, and reads it back.
 *
 * <p>Usage: {@code HOST SUBSYSTEM_NQN BLOCK TEXT}.
 */
public final class NvmeHost {
    private static final int PORT = 4420;
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final short QUEUE_SIZE = 32;
    private static final short ANY_CONTROLLER = -1;
    // Opcodes, the kinds of FABRICS command, and the controller's registers.
    private static final int WRITE = 0x01;
    private static final int READ = 0x02;
    private static final int IDENTIFY = 0x06;
    private static final int FABRICS = 0x7f;
    private static final int PROPERTY_SET = 0;
    private static final int CONNECT = 1;
    private static final int PROPERTY_GET = 4;
    private static final int CONFIGURATION = 0x14;
    private static final int STATUS = 0x1c;
    /** Enabled, with commands of 2^6 bytes and responses of 2^4. */
    private static final int ENABLE = 1 | 6 << 16 | 4 << 20;

    private static final int NAMESPACE = 1;

    private final Endpoints rdma;
    private final InetSocketAddress target;
    private final String subsystem;
    private final UUID hostId = UUID.randomUUID();
    private short controller = ANY_CONTROLLER;

    private NvmeHost(Endpoints rdma, InetSocketAddress target, String subsystem) {
        this.rdma = rdma;
        this.target = target;
        this.subsystem = subsystem;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.println(writeAndReadBack(args[0], args[1], Long.parseLong(args[2]), args[3]));
    }

    /** Stores the text in a block, and returns what the target then has there. */
    public static String writeAndReadBack(String target, String subsystem, long block, String text)
            throws IOException, InterruptedException {
        try (var rdma = Endpoints.create()) {
            var host = new NvmeHost(rdma, new InetSocketAddress(target, PORT), subsystem);
            Endpoint admin = host.openQueue((short) 0);
            enable(admin);
            int blockSize = blockSize(admin);
            Endpoint io = host.openQueue((short) 1);

            ByteBuffer written = buffer(blockSize).put(0, text.getBytes(UTF_8));
            ByteBuffer read = buffer(blockSize);
            execute(io, command(WRITE, NAMESPACE).putLong(40, block), written, Access.REMOTE_READ);
            execute(io, command(READ, NAMESPACE).putLong(40, block), read, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
            return UTF_8.decode(read).toString().trim();
        }
    }

    /** Each NVMe queue is a connection of its own. Queue 0 is for administration, and creates the controller. */
    private Endpoint openQueue(short queue) throws IOException, InterruptedException {
        byte[] sizes = new byte[32];
        ByteBuffer.wrap(sizes)
                .order(LITTLE_ENDIAN)
                .putShort(2, queue)
                .putShort(4, QUEUE_SIZE)
                .putShort(6, (short) (QUEUE_SIZE - 1))
                .putShort(8, queue == 0 ? 0 : controller);
        Endpoint endpoint = rdma.prepare(target, EndpointOptions.defaults(), TIMEOUT);
        endpoint.connect(TIMEOUT, sizes);

        ByteBuffer names = buffer(1024)
                .putLong(0, hostId.getMostSignificantBits())
                .putLong(8, hostId.getLeastSignificantBits())
                .putShort(16, controller)
                .put(256, subsystem.getBytes(UTF_8))
                .put(512, ("nqn.2014-08.org.nvmexpress:uuid:" + hostId).getBytes(UTF_8));
        ByteBuffer connect = command(FABRICS, CONNECT).putShort(42, queue).putShort(44, (short) (QUEUE_SIZE - 1));
        short assigned = (short) execute(endpoint, connect, names, Access.REMOTE_READ);
        controller = queue == 0 ? assigned : controller;
        return endpoint;
    }

    private static void enable(Endpoint admin) throws IOException, InterruptedException {
        execute(admin, command(FABRICS, PROPERTY_SET).putInt(44, CONFIGURATION).putLong(48, ENABLE));
        for (int attempt = 0; (execute(admin, command(FABRICS, PROPERTY_GET).putInt(44, STATUS)) & 1) == 0; attempt++) {
            if (attempt == 100) {
                throw new IOException("The controller does not become ready");
            }
            Thread.sleep(100);
        }
    }

    private static int blockSize(Endpoint admin) throws IOException, InterruptedException {
        ByteBuffer namespace = buffer(4096);
        execute(admin, command(IDENTIFY, NAMESPACE), namespace, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        int format = namespace.get(26) & 0xf;
        return 1 << namespace.get(128 + 4 * format + 2);
    }

    /** The command only says where its data is. The target moves it, by READ or WRITE, while the region is open. */
    private static int execute(Endpoint queue, ByteBuffer command, ByteBuffer data, Access... access)
            throws IOException, InterruptedException {
        try (MemoryRegion region = queue.register(data, access)) {
            // The length has three bytes; the key takes the place of its fourth.
            command.putLong(24, region.iova()).putInt(32, data.remaining()).putInt(35, region.key());
            return execute(queue, command);
        }
    }

    private static int execute(Endpoint queue, ByteBuffer command) throws IOException, InterruptedException {
        queue.send(command, TIMEOUT);
        ByteBuffer response = queue.receive(TIMEOUT).data().order(LITTLE_ENDIAN);
        int status = Short.toUnsignedInt(response.getShort(14)) >> 1;
        if (status != 0) {
            throw new IOException("NVMe command %#x failed with status %#x".formatted(command.get(0), status));
        }
        return response.getInt(0);
    }

    /** A command whose data pointer is a keyed scatter-gather element. */
    private static ByteBuffer command(int opcode, int namespaceOrKind) {
        return buffer(64)
                .put(0, (byte) opcode)
                .put(1, (byte) 0x40)
                .putInt(4, namespaceOrKind)
                .put(39, (byte) 0x40);
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(LITTLE_ENDIAN);
    }
}
