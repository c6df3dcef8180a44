/** Small, whole programs. Each is one file that {@code java} can run from source; docs/guide.md walks through them. */
@NullMarked
package io.jrxe.examples;

import org.jspecify.annotations.NullMarked;
