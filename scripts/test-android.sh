#!/usr/bin/env bash
# Tests the Android SDK's jar on the JVM, against a real service. $HALLMARK is the service's path, by default the debug
# build's. Usage: scripts/test-android.sh [TEST CLASS…], or scripts/test-android.sh simulate INSTALLS SEED…
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/android-tools.sh
scripts/android-build.sh

export HALLMARK=${HALLMARK:-$PWD/.build/debug/hallmark}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
classpath=$PWD/android/build/sdk.jar:$PWD/android/build/tests.jar:$LIBRARIES:$DEBIAN_JARS/junit4.jar:$DEBIAN_JARS/hamcrest.jar
classpath+=:$KOTLIN_JARS/kotlin-test.jar:$KOTLIN_JARS/kotlin-test-junit.jar
run() { java -classpath "$classpath" -Djava.io.tmpdir="$work" -Dhttp.maxConnections=16 -Dsun.net.httpserver.nodelay=true "$@"; }

if [[ ${1:-} == simulate ]]; then
    run hallmark.android.Simulation "${@:2}"
    exit
fi

classes=("$@")
((${#classes[@]})) || mapfile -t classes < <(sed -n 's/^internal class \(.*Test\) .*/\1/p' android/tests/sdk/*.kt)
run org.junit.runner.JUnitCore "${classes[@]/#/hallmark.android.}" | grep -vE '^\s+at (org\.junit|java\.base|kotlin)'
(($# == 0)) || exit 0

# Puts a jar in a Maven repository, as GROUP NAME VERSION JAR [DEPENDENCIES].
stage() {
    local folder=$work/staged/${1//.//}/$2/$3
    mkdir -p "$folder"
    cp "$4" "$folder/$2-$3.jar"
    echo "<project><groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>${5:-}</project>" >"$folder/$2-$3.pom"
}
# Only the toolchain's own standard library is at hand, so it replaces the older one that the POM names.
stage org.jetbrains.kotlin kotlin-stdlib 2.1.0 "$KOTLIN_JARS/kotlin-stdlib.jar"
stage org.jetbrains.kotlinx kotlinx-coroutines-core-jvm 1.8.0 "$KOTLIN_JARS/kotlinx-coroutines-core-jvm.jar"
stage com.squareup.okio okio 1.16.0 "$DEBIAN_JARS/okio.jar"
stage com.squareup.okhttp3 okhttp 3.13.1 "$DEBIAN_JARS/okhttp.jar" \
    '<dependencies><dependency><groupId>com.squareup.okio</groupId><artifactId>okio</artifactId><version>1.16.0</version></dependency></dependencies>'
cp -R android/tests/gradle "$work/consumer"
GRADLE_USER_HOME=$work/home gradle --offline --no-daemon --quiet --project-dir "$work/consumer" run \
    -PsdkRepository="$PWD/android/build/maven" -PstagedRepository="$work/staged" \
    -Pphone="$PWD/android/build/tests.jar:$DEBIAN_JARS/com.android.json.jar" >"$work/printed"
diff <(echo "A token for test:android:com.example.app") "$work/printed"
echo "A Gradle project in Java resolves the SDK from android/build/maven, and gets a token."
