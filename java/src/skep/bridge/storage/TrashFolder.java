package skep.bridge.storage;

import java.io.IOException;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;

/** The user's trash. Hadoop's own class cannot file a path under the name that it had earlier. */
final class TrashFolder {
  private static final int ATTEMPTS = 4;
  private static final FsPermission PRIVATE =
      new FsPermission(FsAction.ALL, FsAction.NONE, FsAction.NONE);

  private TrashFolder() {}

  /** By the NameNode's setting, or else by the client's, of which only 0 turns it off. */
  static boolean isEnabled(FileSystem client, Path path) throws IOException {
    return client.getServerDefaults(path).getTrashInterval() > 0
        || !client.getConf().getTrimmed("fs.trash.interval", "0").matches("[0.]*");
  }

  static void take(FileSystem client, Path path, Path origin) throws IOException {
    Path current = new Path(client.getTrashRoot(path), "Current");
    Path wanted = Path.mergePaths(current, origin);
    for (int attempt = 1;; attempt++) {
      try {
        Path target = new Path(folderFor(client, wanted.getParent()), wanted.getName());
        Rename.run(client, path, attempt > 1 && client.exists(target) ? stamped(target) : target);
        return;
      } catch (IOException e) {
        if (!client.exists(path)) {
          return;
        }
        // The name may be taken, or a checkpoint may have just renamed `current`.
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  // Makes the folder, or one beside it where the trash has a file in the way.
  private static Path folderFor(FileSystem client, Path folder) throws IOException {
    try {
      client.mkdirs(folder, PRIVATE);
      return folder;
    } catch (FileAlreadyExistsException | ParentNotDirectoryException e) {
      Path beside = new Path(folderFor(client, folder.getParent()), folder.getName());
      if (client.exists(beside) && !client.getFileStatus(beside).isDirectory()) {
        beside = stamped(beside);
      }
      client.mkdirs(beside, PRIVATE);
      return beside;
    }
  }

  private static Path stamped(Path path) {
    return path.suffix(Long.toString(System.currentTimeMillis()));
  }
}
