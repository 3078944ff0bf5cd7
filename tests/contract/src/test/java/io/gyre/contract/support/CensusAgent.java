package io.gyre.contract.support;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessFlag;
import java.security.ProtectionDomain;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Makes the classes of every Gyre module report to the {@link Census}. It goes by the shape of a method and not by a
 * list of them, so new API is covered unasked. Watching the constructor of futures instead would also count those that
 * nobody was given, such as the one for the end of a server that failed to bind.
 */
public final class CensusAgent implements ClassFileTransformer {
    private static final ClassDesc CENSUS = ClassDesc.of("io.gyre.contract.support.Census");
    private static final ClassDesc THREAD = ClassDesc.of("java.lang.Thread");
    private static final Set<String> THREAD_MAKERS = Set.of("newThread", "start", "unstarted", "startVirtualThread");
    private static volatile String trouble = "it is not in this JVM's -javaagent options; see this module's pom.xml";

    private CensusAgent() {}

    /** The JVM calls it. */
    public static void premain(String options, Instrumentation instrumentation) {
        trouble = null;
        instrumentation.addTransformer(new CensusAgent());
    }

    /** Throws if the census may have missed something. */
    static void checkWorks() {
        if (trouble != null) {
            throw new IllegalStateException("The census agent does not work: " + trouble);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name == null || !name.startsWith("io/gyre/") || name.startsWith("io/gyre/contract/")) {
            return null;
        }
        try {
            var files = ClassFile.of(
                    ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.ofResourceParsing(loader)));
            ClassModel type = files.parse(bytes);
            return files.transformClass(type, (builder, member) -> {
                CodeTransform notes = member instanceof MethodModel method ? notes(type, method) : null;
                if (notes != null) {
                    builder.transformMethod((MethodModel) member, MethodTransform.transformingCode(notes));
                } else {
                    builder.with(member);
                }
            });
        } catch (RuntimeException | LinkageError e) {
            // The JVM would ignore it, and load the class as it was.
            trouble = name + " cannot be changed: " + e;
            return null;
        }
    }

    /** Null for a method that has nothing to report. */
    private static CodeTransform notes(ClassModel type, MethodModel method) {
        String owner = type.thisClass().asSymbol().displayName();
        String parent = type.superclass().orElseThrow().asSymbol().displayName();
        String name = method.methodName().stringValue();
        String origin = owner + "." + name;
        if (name.equals("<init>")
                && (owner.equals("Reactor") || owner.equals("BoringEngine") || parent.equals("Thread"))) {
            return beforeReturn(code -> note(code.aload(0), origin));
        }
        if (name.equals("execute") && parent.equals("AbstractExecutorService")) {
            // The JDK's submit and invokeAll pass their futures through here.
            return beforeReturn(code -> note(code.aload(1), origin));
        }
        if (handsOutAFuture(method)) {
            return beforeReturn(code -> note(code.dup(), origin)).andThen(afterMakingAThread(origin));
        }
        boolean makesThreads =
                method.code().stream().flatMap(code -> code.elementStream()).anyMatch(CensusAgent::makesAThread);
        return makesThreads ? afterMakingAThread(origin) : null;
    }

    /** What a user derives from one of Gyre's futures is the user's to complete. */
    private static boolean handsOutAFuture(MethodModel method) {
        return method.flags().has(AccessFlag.PUBLIC)
                && method.methodTypeSymbol().returnType().displayName().matches(".*Future|CompletionStage")
                && !method.methodName().equalsString("newIncompleteFuture");
    }

    private static boolean makesAThread(CodeElement element) {
        return element instanceof InvokeInstruction call
                && call.typeSymbol().returnType().equals(THREAD)
                && THREAD_MAKERS.contains(call.name().stringValue());
    }

    private static CodeTransform beforeReturn(Consumer<CodeBuilder> addition) {
        return (code, element) -> {
            if (element instanceof ReturnInstruction) {
                addition.accept(code);
            }
            code.with(element);
        };
    }

    private static CodeTransform afterMakingAThread(String origin) {
        return (code, element) -> {
            code.with(element);
            if (makesAThread(element)) {
                note(code.dup(), origin);
            }
        };
    }

    private static void note(CodeBuilder code, String origin) {
        code.loadConstant(origin).invokestatic(CENSUS, "note", MethodTypeDesc.of(CD_void, CD_Object, CD_String));
    }
}
