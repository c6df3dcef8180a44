package io.jrxe.tools.differential;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A line for an {@link Agent}, taken apart. */
record Command(String verb, Map<String, String> words) {
    static Command parse(String line) {
        String[] parts = line.split(" +", -1);
        Map<String, String> words = new HashMap<>();
        for (String part : parts) {
            String[] word = part.split("=", 2);
            if (word.length == 2) {
                words.putIfAbsent(word[0], word[1]);
            }
        }
        return new Command(parts[0], words);
    }

    String text(String name) {
        return words.getOrDefault(name, "");
    }

    boolean has(String name) {
        return !text(name).isEmpty();
    }

    List<String> list(String name) {
        return has(name) ? List.of(text(name).split(",")) : List.of();
    }

    boolean flag(String flag) {
        return list("flags").contains(flag);
    }

    long number(String name) {
        String text = text(name);
        if (text.startsWith("0x")) {
            return Long.parseUnsignedLong(text.substring(2), 16);
        }
        return text.isEmpty() ? 0 : Long.parseLong(text);
    }

    int integer(String name) {
        return (int) number(name);
    }

    InetAddress address(String name) {
        try {
            return InetAddress.getAllByName(text(name))[0];
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }
}
