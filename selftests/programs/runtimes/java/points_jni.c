// SPDX-License-Identifier: GPL-2.0
/* The native method of Points.java, which calls back into Java. */
#include "points_jni.h"

jint Java_points_Points_throughC(JNIEnv *env, jclass points, jint depth)
{
	jmethodID method = (*env)->GetStaticMethodID(env, points, "fromC", "(I)I");

	return (*env)->CallStaticIntMethod(env, points, method, depth) + 1;
}
