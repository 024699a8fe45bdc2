/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POINTS_JNI_H
#define _POINTS_JNI_H

#include <jni.h>

jint Java_points_Points_throughC(const struct JNINativeInterface_ **env, jclass points, jint depth);

#endif
