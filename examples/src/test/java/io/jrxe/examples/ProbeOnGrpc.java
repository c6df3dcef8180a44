package io.jrxe.examples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.stub.ClientCalls;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.net.InetSocketAddress;

/** gRPC with TLS. Each connect is a streaming call, on the one channel that gRPC keeps connected. */
final class ProbeOnGrpc implements Probe.Transport {
    private final ProbeOnNetty netty;
    private ManagedChannel channel;

    ProbeOnGrpc(boolean tcp) {
        netty = new ProbeOnNetty(tcp);
    }

    @Override
    public AutoCloseable listen(InetSocketAddress at) throws Exception {
        X509Bundle identity = new CertificateBuilder()
                .subject("CN=backend")
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        Server server = GrpcLetters.server(at, netty.group)
                .channelType(netty.servers)
                .sslContext(GrpcSslContexts.configure(SslContextBuilder.forServer(identity.toKeyManagerFactory()))
                        .build())
                .build()
                .start();
        return server::shutdown;
    }

    @Override
    public Probe.Line connect(InetSocketAddress to, InetSocketAddress from) throws IOException {
        if (channel == null) {
            channel = GrpcLetters.client(to, netty.group)
                    .channelType(netty.clients)
                    .sslContext(GrpcSslContexts.forClient()
                            .trustManager(InsecureTrustManagerFactory.INSTANCE)
                            .build())
                    .build();
        }
        var call = ClientCalls.blockingBidiStreamingCall(
                channel, GrpcLetters.CAPITALIZE, CallOptions.DEFAULT.withWaitForReady());
        return new Probe.Line() {
            @Override
            public void send(byte[] bytes) throws Exception {
                call.write(bytes, Probe.WAIT.toMillis(), MILLISECONDS);
            }

            @Override
            public byte[] receive() throws Exception {
                return call.read(Probe.WAIT.toMillis(), MILLISECONDS);
            }
        };
    }
}
