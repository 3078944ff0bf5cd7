package io.gyre.packaging;

import static java.util.stream.Collectors.joining;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.ModuleElement;
import javax.lang.model.element.PackageElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.TypeParameterElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/** The API of the published modules as text: what a user's compiler reads from their classes. */
public final class PublicApi {
    static final List<String> MODULES =
            List.of("core", "linux", "tls", "boringssl", "http", "grpc", "micrometer", "testkit");

    private static final Set<Modifier> NOT_API = Set.of(Modifier.SYNCHRONIZED, Modifier.VOLATILE, Modifier.TRANSIENT);

    private final Elements elements;

    PublicApi() {
        var options = List.of(
                "-proc:none",
                "-p",
                System.getProperty("java.class.path"),
                "--add-modules",
                MODULES.stream().map(PublicApi::moduleName).collect(joining(",")));
        var task = (JavacTask) ToolProvider.getSystemJavaCompiler().getTask(null, null, null, options, null, null);
        elements = task.getElements();
        // The first look-up of a type makes the compiler resolve its modules.
        Objects.requireNonNull(elements.getTypeElement(Object.class.getName()));
    }

    /** Writes the files into the folder that is named. */
    public static void main(String[] arguments) throws IOException {
        var api = new PublicApi();
        for (String module : MODULES) {
            Files.writeString(file(Path.of(arguments[0]), module), api.of(module));
        }
    }

    static String moduleName(String module) {
        return "io.gyre." + module;
    }

    static Path file(Path folder, String module) {
        return folder.resolve("gyre-" + module + ".txt");
    }

    String of(String name) {
        ModuleElement module = elements.getModuleElement(moduleName(name));
        var text = new StringBuilder(annotations(module) + "module " + module + "\n");
        ElementFilter.requiresIn(module.getDirectives()).stream()
                .filter(ModuleElement.RequiresDirective::isTransitive)
                .map(requires -> "    requires transitive " + requires.getDependency() + "\n")
                .sorted()
                .forEach(text::append);
        exports(module)
                .flatMap(PublicApi::typesIn)
                .sorted(Comparator.comparing(TypeElement::toString))
                .forEach(type -> text.append("\n").append(describe(type)));
        return text.toString().replace("org.jspecify.annotations.", "").replaceAll("java\\.lang\\.(?=[A-Z@])", "");
    }

    private static Stream<PackageElement> exports(ModuleElement module) {
        return ElementFilter.exportsIn(module.getDirectives()).stream()
                .filter(exports -> exports.getTargetModules() == null)
                .map(ModuleElement.ExportsDirective::getPackage);
    }

    private static Stream<TypeElement> typesIn(Element owner) {
        return ElementFilter.typesIn(owner.getEnclosedElements()).stream()
                .filter(type -> isUsable(type, owner))
                .flatMap(type -> Stream.concat(Stream.of(type), typesIn(type)));
    }

    /** A protected member is of use only in a type that users can extend. */
    private static boolean isUsable(Element member, Element owner) {
        return is(member, Modifier.PUBLIC)
                || (is(member, Modifier.PROTECTED) && !is(owner, Modifier.FINAL) && !is(owner, Modifier.SEALED));
    }

    private static boolean is(Element element, Modifier modifier) {
        return element.getModifiers().contains(modifier);
    }

    private boolean isExported(Element element) {
        return element instanceof PackageElement
                ? exports(elements.getModuleOf(element)).anyMatch(element::equals)
                : isUsable(element, element.getEnclosingElement()) && isExported(element.getEnclosingElement());
    }

    private String describe(TypeElement type) {
        String kind = switch (type.getKind()) {
            case RECORD -> "record";
            case ENUM -> "enum";
            case INTERFACE -> "interface";
            case ANNOTATION_TYPE -> "@interface";
            default -> "class";
        };
        String head = modifiers(type) + kind + " " + type + typeParameters(type.getTypeParameters(), "")
                + list("(", type.getRecordComponents().stream().map(Element::getSimpleName), ")")
                + list(
                        " extends ",
                        supertypes(type).filter(parent -> isInterface(parent) == isInterface(type.asType())),
                        "")
                + list(
                        " implements ",
                        supertypes(type).filter(parent -> isInterface(parent) != isInterface(type.asType())),
                        "")
                + list(
                        " permits ",
                        type.getPermittedSubclasses().stream()
                                .filter(child -> isExported(element(child)))
                                .map(Object::toString)
                                .sorted(),
                        "");
        // What comes from a hidden supertype is listed here, since it is listed nowhere else.
        Stream<String> members = elements.getAllMembers(type).stream()
                .filter(member ->
                        member.getEnclosingElement().equals(type) || !isExported(member.getEnclosingElement()))
                .filter(member -> isUsable(member, type)
                        && !(member instanceof TypeElement)
                        && member.getKind() != ElementKind.ENUM_CONSTANT)
                .sorted(Comparator.comparing(Element::getKind).thenComparing(Element::toString))
                .map(this::describeMember);
        Stream<String> constants = type.getEnclosedElements().stream()
                .filter(member -> member.getKind() == ElementKind.ENUM_CONSTANT)
                .map(Element::toString);
        return Stream.concat(Stream.of(head), Stream.concat(constants, members)).collect(joining("\n    ", "", "\n"));
    }

    /** The nearest that users can name. */
    private Stream<TypeMirror> supertypes(TypeElement type) {
        return Stream.concat(Stream.of(type.getSuperclass()), type.getInterfaces().stream())
                .filter(parent -> parent instanceof DeclaredType && !isObject(parent))
                .flatMap(parent -> isExported(element(parent)) ? Stream.of(parent) : supertypes(element(parent)));
    }

    private String describeMember(Element member) {
        if (member instanceof ExecutableElement method) {
            String name = method.getKind() == ElementKind.CONSTRUCTOR
                    ? method.getEnclosingElement().getSimpleName().toString()
                    : method.getReturnType() + " " + method.getSimpleName();
            String parameters = list("", method.getParameters().stream().map(Element::asType), "");
            return modifiers(method) + typeParameters(method.getTypeParameters(), " ") + name
                    + "(" + (method.isVarArgs() ? parameters.replaceFirst("(\\[]|\\.\\.\\.)$", "...") : parameters)
                    + ")"
                    + list(" throws ", method.getThrownTypes().stream(), "");
        }
        Object constant = ((VariableElement) member).getConstantValue();
        return modifiers(member) + member.asType() + " " + member
                + (constant == null ? "" : " = " + elements.getConstantExpression(constant));
    }

    private static String modifiers(Element element) {
        return annotations(element)
                + element.getModifiers().stream()
                        .filter(modifier -> !NOT_API.contains(modifier))
                        .sorted()
                        .map(modifier -> modifier + " ")
                        .collect(joining());
    }

    private static String annotations(Element element) {
        return element.getAnnotationMirrors().stream()
                .map(annotation -> annotation + " ")
                .collect(joining());
    }

    private static String typeParameters(List<? extends TypeParameterElement> parameters, String after) {
        return list(
                "<",
                parameters.stream()
                        .map(parameter -> parameter
                                + list(
                                                " extends ",
                                                parameter.getBounds().stream().filter(bound -> !isObject(bound)),
                                                "")
                                        .replace(", ", " & ")),
                ">" + after);
    }

    /** Nothing at all if there are no items. */
    private static String list(String before, Stream<?> items, String after) {
        String text = items.map(Object::toString).collect(joining(", "));
        return text.isEmpty() ? "" : before + text + after;
    }

    private static boolean isObject(TypeMirror type) {
        return type.toString().equals(Object.class.getName());
    }

    private static boolean isInterface(TypeMirror type) {
        return element(type).getKind().isInterface();
    }

    private static TypeElement element(TypeMirror type) {
        return (TypeElement) ((DeclaredType) type).asElement();
    }
}
