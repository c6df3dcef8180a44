package io.jrxe.tools.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DemoPartsTest {
    @ParameterizedTest
    @EnumSource
    void aLinkThatMovesNothingFailsItsLap(Operation operation) {
        Link idle = new Link() {
            @Override
            public ByteBuffer echo(ByteBuffer message) {
                return ByteBuffer.allocate(MESSAGE_BYTES);
            }

            @Override
            public void write(ByteBuffer from) {}

            @Override
            public void read(ByteBuffer into) {}
        };

        assertThatThrownBy(() -> new Laps(idle, 0).run(operation)).hasMessageContaining(operation + " did not arrive");
    }

    @Test
    void progressIsWipedFromATerminalAndStaysInAPipe() {
        assertThat(shown(true)).isEqualTo("\r\rbusy\r    \r");
        assertThat(shown(false)).isEqualTo("busy" + System.lineSeparator());
    }

    private static String shown(boolean onTerminal) {
        StringWriter text = new StringWriter();
        try (Progress progress = new Progress(new PrintWriter(text), onTerminal)) {
            progress.show("busy");
        }
        return text.toString();
    }
}
