package skep.bridge.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalLong;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import skep.bridge.Output;
import skep.bridge.Peer;

/** A file that any number of threads read at once, each at its own position. */
final class OpenFile implements Peer {
  private static final int LARGEST_COPY = 4 << 20;
  // From Hadoop 3.3. In 2.10 a stream has the capability, but not this method.
  private static final boolean KNOWS_DIRECT_READS =
      Arrays.stream(FSDataInputStream.class.getMethods())
          .anyMatch(method
              -> "readFully".equals(method.getName())
                  && Arrays.asList(method.getParameterTypes()).contains(ByteBuffer.class));

  private final FSDataInputStream stream;
  private final long size;
  private final boolean direct;

  OpenFile(FileSystem client, Path path) throws IOException {
    stream = client.open(path);
    // Unlike a status, this counts what a writer has flushed to a block that is still open.
    OptionalLong visible = Calls.VISIBLE_LENGTH.apply(stream);
    size = visible.isPresent() ? visible.getAsLong() : client.getFileStatus(path).getLen();
    direct = KNOWS_DIRECT_READS && stream.hasCapability("in:preadbytebuffer");
  }

  byte[] size(byte[] request) {
    return new Output().putLong(size).bytes();
  }

  /** Fills memory that is Skep's. */
  void read(long position, ByteBuffer memory) {
    Calls.attempt(() -> {
      if (direct) {
        stream.readFully(position, memory);
      } else {
        copy(position, memory);
      }
      return null;
    });
  }

  private void copy(long position, ByteBuffer memory) throws IOException {
    byte[] block = new byte[Math.min(memory.remaining(), LARGEST_COPY)];
    while (memory.hasRemaining()) {
      int length = Math.min(memory.remaining(), block.length);
      stream.readFully(position + memory.position(), block, 0, length);
      memory.put(block, 0, length);
    }
  }

  @Override
  public void release() throws IOException {
    stream.close();
  }
}
