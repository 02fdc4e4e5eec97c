// SPDX-License-Identifier: MIT
/* The library's declarations of xe's ABI, against the driver's own header. */
#include <drm/xe_drm.h>
#include <stddef.h>

#include "driver/xe-abi.h"
#include "kselftest_harness.h"

#define field_size(type, field) sizeof(((struct type *)NULL)->field)

#define EXPECT_SIZE(own, real) EXPECT_EQ(sizeof(struct real), sizeof(struct own))
#define EXPECT_OFFSET(own, field, real, real_field) \
	EXPECT_EQ(offsetof(struct real, real_field), offsetof(struct own, field))
#define EXPECT_RENAMED(own, field, real, real_field)                             \
	do {                                                                     \
		EXPECT_OFFSET(own, field, real, real_field);                     \
		EXPECT_EQ(field_size(real, real_field), field_size(own, field)); \
	} while (0)
#define EXPECT_FIELD(own, real, field) EXPECT_RENAMED(own, field, real, field)

TEST(query)
{
	EXPECT_EQ(DRM_IOCTL_XE_DEVICE_QUERY, XE_IOCTL_QUERY);
	EXPECT_SIZE(xe_query, drm_xe_device_query);
	EXPECT_FIELD(xe_query, drm_xe_device_query, extensions);
	EXPECT_FIELD(xe_query, drm_xe_device_query, query);
	EXPECT_FIELD(xe_query, drm_xe_device_query, size);
	EXPECT_FIELD(xe_query, drm_xe_device_query, data);
	EXPECT_FIELD(xe_query, drm_xe_device_query, reserved);
}

TEST(gt_list)
{
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_GT_LIST, XE_QUERY_GT_LIST);
	EXPECT_EQ(DRM_XE_QUERY_GT_TYPE_MAIN, XE_GT_MAIN);
	EXPECT_SIZE(xe_gt, drm_xe_gt);
	EXPECT_FIELD(xe_gt, drm_xe_gt, type);
	EXPECT_FIELD(xe_gt, drm_xe_gt, tile_id);
	EXPECT_FIELD(xe_gt, drm_xe_gt, gt_id);
	EXPECT_FIELD(xe_gt, drm_xe_gt, reference_clock);
	EXPECT_FIELD(xe_gt, drm_xe_gt, ip_ver_major);
	EXPECT_FIELD(xe_gt, drm_xe_gt, ip_ver_minor);
	EXPECT_SIZE(xe_gt_list, drm_xe_query_gt_list);
	EXPECT_FIELD(xe_gt_list, drm_xe_query_gt_list, num_gt);
	EXPECT_OFFSET(xe_gt_list, gt_list, drm_xe_query_gt_list, gt_list);
}

TEST(engines)
{
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_ENGINES, XE_QUERY_ENGINES);
	EXPECT_EQ(DRM_XE_ENGINE_CLASS_COPY, XE_ENGINE_COPY);
	EXPECT_EQ(DRM_XE_ENGINE_CLASS_COMPUTE, XE_ENGINE_COMPUTE);
	EXPECT_SIZE(xe_engine_id, drm_xe_engine_class_instance);
	EXPECT_FIELD(xe_engine_id, drm_xe_engine_class_instance, engine_class);
	EXPECT_FIELD(xe_engine_id, drm_xe_engine_class_instance, engine_instance);
	EXPECT_FIELD(xe_engine_id, drm_xe_engine_class_instance, gt_id);
	EXPECT_SIZE(xe_engine, drm_xe_engine);
	EXPECT_FIELD(xe_engine, drm_xe_engine, instance);
	EXPECT_FIELD(xe_engine_list, drm_xe_query_engines, num_engines);
	EXPECT_OFFSET(xe_engine_list, engines, drm_xe_query_engines, engines);
}

TEST(engine_cycles)
{
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_ENGINE_CYCLES, XE_QUERY_ENGINE_CYCLES);
	EXPECT_SIZE(xe_engine_cycles, drm_xe_query_engine_cycles);
	EXPECT_FIELD(xe_engine_cycles, drm_xe_query_engine_cycles, eci);
	EXPECT_FIELD(xe_engine_cycles, drm_xe_query_engine_cycles, clockid);
	EXPECT_FIELD(xe_engine_cycles, drm_xe_query_engine_cycles, engine_cycles);
	EXPECT_FIELD(xe_engine_cycles, drm_xe_query_engine_cycles, cpu_timestamp);
	EXPECT_FIELD(xe_engine_cycles, drm_xe_query_engine_cycles, cpu_delta);
}

TEST(topology)
{
	EXPECT_EQ(DRM_XE_TOPO_L3_BANK, XE_TOPOLOGY_L3_BANKS);
	EXPECT_EQ(DRM_XE_TOPO_EU_PER_DSS, XE_TOPOLOGY_EUS);
	EXPECT_EQ(DRM_XE_TOPO_SIMD16_EU_PER_DSS, XE_TOPOLOGY_SIMD16_EUS);
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_GT_TOPOLOGY, XE_QUERY_TOPOLOGY);
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_HWCONFIG, XE_QUERY_HWCONFIG);
	EXPECT_EQ(DRM_XE_TOPO_DSS_GEOMETRY, XE_TOPOLOGY_GEOMETRY_CORES);
	EXPECT_EQ(DRM_XE_TOPO_DSS_COMPUTE, XE_TOPOLOGY_COMPUTE_CORES);
	EXPECT_EQ(offsetof(struct drm_xe_query_topology_mask, mask), sizeof(struct xe_topology));
	EXPECT_FIELD(xe_topology, drm_xe_query_topology_mask, gt_id);
	EXPECT_FIELD(xe_topology, drm_xe_query_topology_mask, type);
	EXPECT_FIELD(xe_topology, drm_xe_query_topology_mask, num_bytes);
}

TEST(stall_unit)
{
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_EU_STALL, XE_QUERY_EU_STALL);
	EXPECT_SIZE(xe_eu_stall, drm_xe_query_eu_stall);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, extensions);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, capabilities);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, record_size);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, per_xecore_buf_size);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, num_sampling_rates);
	EXPECT_FIELD(xe_eu_stall, drm_xe_query_eu_stall, sampling_rates[0]);
}

TEST(oa_units)
{
	EXPECT_EQ(DRM_XE_DEVICE_QUERY_OA_UNITS, XE_QUERY_OA_UNITS);
	EXPECT_EQ(DRM_XE_OA_UNIT_TYPE_OAG, XE_OA_UNIT_OAG);
	EXPECT_EQ(DRM_XE_OA_UNIT_TYPE_OAM, XE_OA_UNIT_OAM);
	EXPECT_EQ(DRM_XE_OA_UNIT_TYPE_OAM_SAG, XE_OA_UNIT_OAM_SAG);
	EXPECT_EQ(DRM_XE_OA_CAPS_WAIT_NUM_REPORTS, XE_OA_CAN_WAIT_REPORTS);
	EXPECT_SIZE(xe_oa_unit, drm_xe_oa_unit);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, oa_unit_id);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, oa_unit_type);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, capabilities);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, oa_timestamp_freq);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, num_engines);
	EXPECT_FIELD(xe_oa_unit, drm_xe_oa_unit, eci[0]);
	EXPECT_SIZE(xe_oa_unit_list, drm_xe_query_oa_units);
	EXPECT_FIELD(xe_oa_unit_list, drm_xe_query_oa_units, num_oa_units);
}

TEST(oa_config)
{
	EXPECT_EQ(DRM_XE_OBSERVATION_OP_ADD_CONFIG, XE_OBSERVE_ADD_CONFIG);
	EXPECT_EQ(DRM_XE_OBSERVATION_OP_REMOVE_CONFIG, XE_OBSERVE_REMOVE_CONFIG);
	EXPECT_SIZE(xe_oa_config, drm_xe_oa_config);
	EXPECT_FIELD(xe_oa_config, drm_xe_oa_config, uuid);
	EXPECT_FIELD(xe_oa_config, drm_xe_oa_config, n_regs);
	EXPECT_FIELD(xe_oa_config, drm_xe_oa_config, regs_ptr);
}

TEST(oa_status)
{
	EXPECT_EQ(DRM_XE_OBSERVATION_IOCTL_STATUS, XE_IOCTL_STREAM_STATUS);
	EXPECT_EQ(DRM_XE_OASTATUS_REPORT_LOST, XE_OA_REPORT_LOST);
	EXPECT_EQ(DRM_XE_OASTATUS_BUFFER_OVERFLOW, XE_OA_BUFFER_OVERFLOW);
	EXPECT_SIZE(xe_oa_status, drm_xe_oa_stream_status);
	EXPECT_FIELD(xe_oa_status, drm_xe_oa_stream_status, oa_status);
}

TEST(oa_properties)
{
	EXPECT_EQ(DRM_XE_OA_EXTENSION_SET_PROPERTY, 0);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_OA_UNIT_ID, XE_OA_UNIT_ID);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_SAMPLE_OA, XE_OA_SAMPLE);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_OA_METRIC_SET, XE_OA_METRIC_SET);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_OA_FORMAT, XE_OA_FORMAT);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_OA_PERIOD_EXPONENT, XE_OA_EXPONENT);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_OA_DISABLED, XE_OA_DISABLED);
	EXPECT_EQ(DRM_XE_OA_PROPERTY_WAIT_NUM_REPORTS, XE_OA_WAIT_REPORTS);
}

TEST(observation)
{
	EXPECT_EQ(DRM_XE_OBSERVATION_TYPE_OA, XE_OBSERVE_OA);
	EXPECT_EQ(DRM_IOCTL_XE_OBSERVATION, XE_IOCTL_OBSERVATION);
	EXPECT_EQ(DRM_XE_OBSERVATION_TYPE_EU_STALL, XE_OBSERVE_EU_STALL);
	EXPECT_EQ(DRM_XE_OBSERVATION_OP_STREAM_OPEN, XE_OBSERVE_OPEN);
	EXPECT_SIZE(xe_observation, drm_xe_observation_param);
	EXPECT_FIELD(xe_observation, drm_xe_observation_param, extensions);
	EXPECT_FIELD(xe_observation, drm_xe_observation_param, observation_type);
	EXPECT_FIELD(xe_observation, drm_xe_observation_param, observation_op);
	EXPECT_FIELD(xe_observation, drm_xe_observation_param, param);
}

TEST(properties)
{
	EXPECT_EQ(DRM_XE_EU_STALL_EXTENSION_SET_PROPERTY, 0);
	EXPECT_EQ(DRM_XE_EU_STALL_PROP_GT_ID, XE_STALL_GT_ID);
	EXPECT_EQ(DRM_XE_EU_STALL_PROP_SAMPLE_RATE, XE_STALL_SAMPLE_RATE);
	EXPECT_EQ(DRM_XE_EU_STALL_PROP_WAIT_NUM_REPORTS, XE_STALL_WAIT_REPORTS);
	EXPECT_SIZE(xe_property, drm_xe_ext_set_property);
	EXPECT_RENAMED(xe_property, next_extension, drm_xe_ext_set_property, base.next_extension);
	EXPECT_RENAMED(xe_property, name, drm_xe_ext_set_property, base.name);
	EXPECT_FIELD(xe_property, drm_xe_ext_set_property, property);
	EXPECT_FIELD(xe_property, drm_xe_ext_set_property, value);
}

TEST_HARNESS_MAIN
