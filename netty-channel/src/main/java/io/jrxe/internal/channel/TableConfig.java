package io.jrxe.internal.channel;

import io.jrxe.internal.rsocket.RsocketOptions;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A config whose options, beyond Netty's general ones, are the rows of a table. */
abstract class TableConfig<C> extends DefaultChannelConfig {
    final RsocketOptions options;

    private final List<Row<C, ?>> table;
    private final ReadInterest interest;

    TableConfig(
            Channel channel,
            RecvByteBufAllocator allocator,
            List<Row<C, ?>> table,
            RsocketOptions options,
            ReadInterest interest) {
        super(channel, allocator);
        this.table = table;
        this.options = options;
        this.interest = interest;
    }

    /** An automatic buffer size shows as the most that it can grow to. */
    static int shown(int bufferSize) {
        return bufferSize == RsocketOptions.AUTOMATIC ? RsocketOptions.MAX_AUTOMATIC_BYTES : bufferSize;
    }

    abstract C self();

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), table.stream().map(Row::option).toArray(ChannelOption<?>[]::new));
    }

    @Override
    public <T> @Nullable T getOption(ChannelOption<T> option) {
        Row<C, T> row = find(option);
        return row == null ? super.getOption(option) : row.getter().apply(self());
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        Row<C, T> row = find(option);
        if (row == null) {
            return super.setOption(option, value);
        }
        validate(option, value);
        row.setter().accept(self(), value);
        return true;
    }

    @Override
    protected void autoReadCleared() {
        interest.onAutoReadCleared();
    }

    @SuppressWarnings("unchecked") // a row has the type of its option
    private <T> @Nullable Row<C, T> find(ChannelOption<T> option) {
        for (Row<C, ?> row : table) {
            if (row.option().equals(option)) {
                return (Row<C, T>) row;
            }
        }
        return null;
    }

    record Row<C, T>(ChannelOption<T> option, Function<C, T> getter, BiConsumer<C, T> setter) {}
}
