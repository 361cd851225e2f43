package skep.bridge.storage;

import java.io.IOException;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;

/** The user's trash. Hadoop's own class cannot file a path under the name that it had earlier. */
final class TrashFolder {
  private static final FsPermission PRIVATE =
      new FsPermission(FsAction.ALL, FsAction.NONE, FsAction.NONE);

  private TrashFolder() {}

  /** By the NameNode's setting, or else by the client's. */
  static boolean isEnabled(FileSystem client, Path path) throws IOException {
    return client.getServerDefaults(path).getTrashInterval() > 0
        || client.getConf().getFloat("fs.trash.interval", 0) > 0;
  }

  /** Returns false if the trash cannot take it, as when the user has no home folder. */
  static boolean take(FileSystem client, Path path, Path origin) {
    Path target = Path.mergePaths(new Path(client.getTrashRoot(path), "Current"), origin);
    try {
      client.mkdirs(target.getParent(), PRIVATE);
      try {
        Rename.run(client, path, target);
      } catch (FileAlreadyExistsException e) {
        Rename.run(client, path, target.suffix(Long.toString(System.currentTimeMillis())));
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
