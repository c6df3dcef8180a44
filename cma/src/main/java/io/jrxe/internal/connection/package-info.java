/** What an endpoint and a stream have in common: the steps of a connection, its keepalive and its end. */
@NullMarked
package io.jrxe.internal.connection;

import org.jspecify.annotations.NullMarked;
