package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.concurrent.TimeoutException;

/**
 * A gRPC service with a streaming call, which answers each message in capitals. Run it with no argument to serve, and with
 * words to send those. Its messages are plain bytes, so it needs no protoc.
 */
public final class GrpcLetters {
    static final MethodDescriptor<byte[], byte[]> CAPITALIZE = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setFullMethodName("examples.Letters/Capitalize")
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .build();

    private GrpcLetters() {}

    @SuppressWarnings("FutureReturnValueIgnored")
    public static void main(String[] words)
            throws IOException, InterruptedException, StatusException, TimeoutException {
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471);
        var group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            if (words.length == 0) {
                Server server = server(address, group).build().start();
                System.out.println("Waiting for clients");
                server.awaitTermination();
            } else {
                call(client(address, group).usePlaintext().build(), words);
            }
        } finally {
            group.shutdownGracefully(0, 5, SECONDS);
        }
    }

    static NettyServerBuilder server(InetSocketAddress address, EventLoopGroup group) {
        var service = ServerServiceDefinition.builder("examples.Letters")
                .addMethod(CAPITALIZE, ServerCalls.asyncBidiStreamingCall(Capitalizer::new))
                .build();
        return NettyServerBuilder.forAddress(address)
                .channelType(RdmaServerSocketChannel.class)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .addService(service);
    }

    static NettyChannelBuilder client(InetSocketAddress address, EventLoopGroup group) {
        return NettyChannelBuilder.forAddress(address)
                .channelType(RdmaSocketChannel.class)
                .eventLoopGroup(group);
    }

    private static void call(ManagedChannel channel, String[] words)
            throws InterruptedException, StatusException, TimeoutException {
        try {
            var call = ClientCalls.blockingBidiStreamingCall(channel, CAPITALIZE, CallOptions.DEFAULT);
            for (String word : words) {
                call.write(word.getBytes(UTF_8));
                System.out.println(new String(call.read(10, SECONDS), UTF_8));
            }
            call.halfClose();
            call.read(10, SECONDS); // the end of the stream
        } finally {
            channel.shutdown().awaitTermination(10, SECONDS);
        }
    }

    private record Capitalizer(StreamObserver<byte[]> answers) implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] text) {
            answers.onNext(new String(text, UTF_8).toUpperCase(Locale.ROOT).getBytes(UTF_8));
        }

        @Override
        public void onError(Throwable clientHasGone) {}

        @Override
        public void onCompleted() {
            answers.onCompleted();
        }
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
