package io.gyre.fuzz;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Loads Gyre's classes with their loops and array copies reporting to {@link Steps}. Allocation alone would not show
 * the commonest way to quadratic time, which is to search the same bytes again after each read.
 */
final class CountingLoader extends ClassLoader {
    private static final ClassDesc STEPS = ClassDesc.of(Steps.class.getName());

    private final ClassFile classFiles =
            ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.ofResourceParsing(this)));

    private CountingLoader() {
        super(CountingLoader.class.getClassLoader());
    }

    /** The {@link DecoderProperty}, on such classes. */
    @SuppressWarnings("unchecked")
    static BiPredicate<String, byte[]> loadProperty() {
        try {
            Class<?> property = new CountingLoader().loadClass(DecoderProperty.class.getName());
            return (BiPredicate<String, byte[]>) property.getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the property cannot be loaded", e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.gyre.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = in.readAllBytes();
            if (!name.startsWith(Steps.class.getPackageName())) {
                code = classFiles.transformClass(
                        classFiles.parse(code),
                        ClassTransform.transformingMethodBodies(CodeTransform.ofStateful(Counting::new)));
            }
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    /** For one method. A branch to a label that has been passed closes a loop. */
    private static final class Counting implements CodeTransform {
        private final Set<Label> passed = new HashSet<>();

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            switch (element) {
                case LabelTarget target -> {
                    passed.add(target.label());
                    code.with(target);
                }
                case BranchInstruction branch
                when passed.contains(branch.target()) ->
                    code.invokestatic(STEPS, "take", ConstantDescs.MTD_void).with(branch);
                case InvokeInstruction call
                when call.owner().name().equalsString("java/lang/System")
                        && call.name().equalsString("arraycopy") ->
                    code.invokestatic(STEPS, "arraycopy", call.typeSymbol());
                default -> code.with(element);
            }
        }
    }
}
