#!/usr/bin/env bash
# Builds the Android SDK into the Maven repository android/build/maven, and compiles its tests. It does nothing if no
# source has changed.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/android-tools.sh
cd android

version=$(sed -n 's|^  <version>\(.*\)</version>|\1|p' pom.xml)
artifact=build/maven/hallmark/hallmark-android/$version/hallmark-android-$version

is_current() { [[ -e $1 && -z $(find "${@:2}" ../scripts/android-*.sh -newer "$1") ]]; }

if ! is_current build/sdk.jar src resources pom.xml android-api.txt make_stubs.py StripClasses.java; then
    echo "Building the Android SDK"
    rm -rf build
    mkdir -p "$(dirname "$artifact")"
    python3 -B make_stubs.py android-api.txt "$tools/signatures" build/stubs
    find build/stubs -name '*.java' -exec javac --release 8 -d build/stubs {} +
    classpath=build/stubs:$LIBRARIES:$DEBIAN_JARS/jsr305.jar:$KOTLIN_JARS/annotations-13.0.jar
    kotlinc -Werror -Xexplicit-api=strict -Xjdk-release=8 -language-version 2.1 -api-version 2.1 \
        -Xno-param-assertions -Xno-call-assertions -Xno-receiver-assertions \
        -module-name hallmark -classpath "$classpath" -d build/classes src
    find src -name '*.java' -exec javac --release 8 -Xlint:all,-path -Werror -classpath "build/classes:$classpath" -d build/classes {} +
    java -classpath "$KOTLIN_JARS/kotlin-compiler.jar" StripClasses.java build/classes build/stripped
    cp -R build/classes/META-INF resources/. build/stripped
    (cd build/stripped && zip -9 -q -r -X -D "../../$artifact.jar" .)
    jar --create --file "$artifact-sources.jar" -C src .
    cp pom.xml "$artifact.pom"
    size=$(wc -c <"$artifact.jar")
    echo "android/$artifact.jar has $size bytes."
    ((size < 250000)) || {
        echo "The jar must stay under 250 KB." >&2
        exit 1
    }
    cp "$artifact.jar" build/sdk.jar
fi

# The first page has the imports.
guides=(../docs/guides/android.md ../docs/guides/wallet.md)
if ! is_current build/tests.jar build/sdk.jar tests "${guides[@]}"; then
    echo "Building the Android SDK's tests"
    classpath=build/classes:$LIBRARIES:$DEBIAN_JARS/junit4.jar:$KOTLIN_JARS/kotlin-test.jar:$KOTLIN_JARS/kotlin-test-junit.jar
    awk 'BEGIN { print "package guide" } /^```/ { inside = !inside && $0 == "```kotlin"; next } inside' \
        "${guides[@]}" >build/Guide.kt
    kotlinc -Werror -jvm-target 17 -Xfriend-paths=build/classes -classpath "$classpath" -d build/tests.jar \
        tests/fakes tests/sdk build/Guide.kt
fi
