import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jetbrains.org.objectweb.asm.AnnotationVisitor;
import org.jetbrains.org.objectweb.asm.ClassReader;
import org.jetbrains.org.objectweb.asm.ClassVisitor;
import org.jetbrains.org.objectweb.asm.ClassWriter;
import org.jetbrains.org.objectweb.asm.FieldVisitor;
import org.jetbrains.org.objectweb.asm.Label;
import org.jetbrains.org.objectweb.asm.MethodVisitor;
import org.jetbrains.org.objectweb.asm.Opcodes;
import org.jetbrains.org.objectweb.asm.commons.ClassRemapper;
import org.jetbrains.org.objectweb.asm.commons.SimpleRemapper;

/**
 * Makes the jar smaller. It removes what only compilers, debuggers and reflection read from the SDK's internal classes, drops
 * unused ones, and shortens the names of generated ones. Instructions stay as they are, and stack traces keep their files and
 * lines. The arguments are the folder of all classes, and the folder to write them to.
 */
public final class StripClasses {
    /** The compiler makes such a class for a lambda or a suspending function. */
    private static final Pattern GENERATED = Pattern.compile("([^$]*)\\$(.*\\$)?\\d+");

    private static final int TEXT = 1;
    private static final int NAME_AND_TYPE = 12;

    public static void main(String[] arguments) throws IOException {
        Path source = Path.of(arguments[0]);
        List<String> names;
        try (Stream<Path> files = Files.walk(source)) {
            names = files.map(file -> source.relativize(file).toString())
                    .filter(file -> file.endsWith(".class"))
                    .map(file -> file.substring(0, file.length() - ".class".length()))
                    .sorted()
                    .toList();
        }
        Map<String, String> shortNames = shortNames(names);
        Map<String, byte[]> classes = new HashMap<>();
        for (String name : names) {
            ClassWriter writer = new ClassWriter(0);
            ClassVisitor renamer = new ClassRemapper(writer, new SimpleRemapper(shortNames));
            boolean isInternal = name.contains("/internal/") || shortNames.containsKey(name);
            ClassReader reader = new ClassReader(Files.readAllBytes(source.resolve(name + ".class")));
            reader.accept(isInternal ? new Stripper(renamer, usedNames(reader)) : renamer, 0);
            classes.put(shortNames.getOrDefault(name, name), withSortedText(writer.toByteArray()));
        }
        for (String name : classes.keySet()) {
            if (isUnused(name, classes)) continue;
            Path file = Path.of(arguments[1], name + ".class");
            Files.createDirectories(file.getParent());
            Files.write(file, classes.get(name));
        }
    }

    /** No other class names one that has only constants, because the compiler copies those to where they are used. */
    private static boolean isUnused(String name, Map<String, byte[]> classes) {
        return name.contains("/internal/") && classes.keySet().stream()
                .noneMatch(other -> !other.equals(name) && new String(classes.get(other), ISO_8859_1).contains(name));
    }

    /** Turns {@code Attempt$attestedCredential$1} into {@code Attempt$1}. A jar holds each name twice, uncompressed. */
    private static Map<String, String> shortNames(List<String> names) {
        Map<String, String> shortNames = new HashMap<>();
        Map<String, Integer> counts = new HashMap<>();
        for (String name : names) {
            Matcher match = GENERATED.matcher(name);
            if (match.matches()) shortNames.put(name, match.group(1) + "$" + counts.merge(match.group(1), 1, Integer::sum));
        }
        return shortNames;
    }

    /** The names of the methods and fields that a class uses. */
    private static Set<String> usedNames(ClassReader reader) {
        Set<String> names = new TreeSet<>();
        for (int offset : constants(reader, NAME_AND_TYPE)) names.add(reader.readUTF8(offset, new char[reader.getMaxStringLength()]));
        return names;
    }

    /** The offsets of one kind of entry in the constant pool. */
    private static int[] constants(ClassReader reader, int tag) {
        return IntStream.range(1, reader.getItemCount())
                .map(reader::getItem)
                .filter(offset -> offset > 0 && reader.readByte(offset - 1) == tag)
                .toArray();
    }

    /** A constant pool compresses better with its text in order. */
    private static byte[] withSortedText(byte[] bytes) throws IOException {
        ClassReader reader = new ClassReader(bytes);
        TreeSet<String> texts = new TreeSet<>();
        for (int offset : constants(reader, TEXT)) {
            texts.add(new DataInputStream(new ByteArrayInputStream(bytes, offset, bytes.length)).readUTF());
        }
        ClassWriter writer = new ClassWriter(0);
        texts.forEach(writer::newUTF8);
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {}, 0);
        return writer.toByteArray();
    }

    private static final class Stripper extends ClassVisitor {
        /** Inlined code has lines past the end of the file. This gives the line of its call. */
        private final Map<Integer, Integer> callLines = new HashMap<>();

        private final Set<String> usedNames;
        private int lastLine = Integer.MAX_VALUE;

        Stripper(ClassVisitor next, Set<String> usedNames) {
            super(Opcodes.ASM9, next);
            this.usedNames = usedNames;
        }

        @Override
        public AnnotationVisitor visitAnnotation(String type, boolean isVisible) {
            return null;
        }

        @Override
        public void visit(int version, int access, String name, String generics, String parent, String[] interfaces) {
            super.visit(version, access, name, null, parent, interfaces);
        }

        @Override
        public void visitOuterClass(String owner, String method, String type) {}

        @Override
        public void visitInnerClass(String name, String outerName, String innerName, int access) {}

        @Override
        public void visitSource(String file, String inliningMap) {
            super.visitSource(file, null);
            if (inliningMap == null) return;
            // The map is in the format of JSR 45. Its first range is the file's own, and its last section has the calls.
            Matcher own = Pattern.compile("\\*L\n1#1,(\\d+):1\n").matcher(inliningMap);
            if (own.find()) lastLine = Integer.parseInt(own.group(1));
            int calls = inliningMap.indexOf("*S KotlinDebug");
            Matcher call = Pattern.compile("(\\d+)#1:(\\d+)(?:,(\\d+))?").matcher(calls < 0 ? "" : inliningMap.substring(calls));
            while (call.find()) {
                int count = call.group(3) == null ? 1 : Integer.parseInt(call.group(3));
                while (count-- > 0) callLines.put(Integer.parseInt(call.group(2)) + count, Integer.parseInt(call.group(1)));
            }
        }

        @Override
        public FieldVisitor visitField(int access, String name, String type, String generics, Object value) {
            super.visitField(access, name, type, null, value).visitEnd();
            return null;
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String type, String generics, String[] exceptions) {
            // A private suspending function with one caller is marked inline, which saves a class. Its own copy is never called.
            if ((access & Opcodes.ACC_PRIVATE) != 0 && !usedNames.contains(name)) return null;
            return new MethodVisitor(api, super.visitMethod(access, name, type, null, exceptions)) {
                private int previousLine;

                @Override
                public void visitLineNumber(int line, Label start) {
                    int own = line <= lastLine ? line : callLines.getOrDefault(line, previousLine);
                    if (own != previousLine) super.visitLineNumber(own, start);
                    previousLine = own;
                }

                @Override
                public AnnotationVisitor visitAnnotation(String type, boolean isVisible) {
                    return null;
                }

                @Override
                public void visitAnnotableParameterCount(int count, boolean isVisible) {}

                @Override
                public AnnotationVisitor visitParameterAnnotation(int index, String type, boolean isVisible) {
                    return null;
                }

                @Override
                public void visitLocalVariable(String name, String type, String generics, Label from, Label to, int slot) {}
            };
        }
    }
}
